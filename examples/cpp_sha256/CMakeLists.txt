# cmake -S . -B build && cmake --build build && build/cpp_sha256
cmake_minimum_required(VERSION 3.25)
project(cpp_sha256 LANGUAGES CXX CUDA)
find_program(WARPKILN warpkiln REQUIRED)

# It always runs, since only cargo knows the Rust's inputs. A file that has not changed keeps its time.
set(ltoir "${CMAKE_CURRENT_BINARY_DIR}/sha256.ltoir")
set(header "${CMAKE_CURRENT_BINARY_DIR}/sha256.h")
add_custom_target(rust
  COMMAND "${WARPKILN}" build --manifest-path "${CMAKE_CURRENT_SOURCE_DIR}/Cargo.toml" --ltoir "${ltoir}" --header "${header}"
  BYPRODUCTS "${ltoir}" "${header}"
  VERBATIM)

add_executable(cpp_sha256 main.cu)
add_dependencies(cpp_sha256 rust)
set_target_properties(cpp_sha256 PROPERTIES CUDA_SEPARABLE_COMPILATION ON INTERPROCEDURAL_OPTIMIZATION ON)
target_include_directories(cpp_sha256 PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_options(cpp_sha256 PRIVATE "$<DEVICE_LINK:${ltoir}>")
# CMake has no way to make the device link depend on a file.
set_source_files_properties(main.cu PROPERTIES OBJECT_DEPENDS "${ltoir}")

# The CPU's answers, from CMake's own SHA-256. Lengths from 0 to 200 cover every way that padding can fall.
string(RANDOM LENGTH 200 RANDOM_SEED 4 text)
foreach(length RANGE 200)
  string(SUBSTRING "${text}" 0 ${length} message)
  string(SHA256 digest "${message}")
  string(APPEND digests "\"${digest}\",\n")
endforeach()
file(CONFIGURE OUTPUT expected.h CONTENT "const char kText[] = \"@text@\";\nconst char *kDigests[] = {\n@digests@};\n")
