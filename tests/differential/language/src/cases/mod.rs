//! The language itself, case by case.

mod atomics;
mod calls;
mod floats;
mod integers;
mod language;
mod layout;
mod reported;

use differential_case::{Input, Output, bytes, cases, hash};

cases! {
    integers::unsigned_8, integers::unsigned_16, integers::unsigned_32, integers::unsigned_64, integers::unsigned_128,
    integers::signed_8, integers::signed_16, integers::signed_32, integers::signed_64, integers::signed_128,
    integers::widening_and_constant_division,
    floats::exact_f32, floats::exact_f64, floats::casts_f32, floats::casts_f64,
    // The CUDA programming guide's largest bound among these is 4, and the host's is 2.
    floats::libdevice_f32.within(6), floats::libdevice_f64.within(6), floats::libm_crate.within(6),
    language::values_of_every_size, language::enums_and_matches, language::trait_objects_and_function_pointers,
    language::recursion, language::statics, language::copies_and_comparisons, language::volatile_and_black_box,
    language::sorting_and_iterators, language::formatting, language::heap,
    calls::c_convention, calls::assembly, calls::optional_function_pointers, calls::upcasts_and_drops,
    calls::futures, calls::mutual_recursion,
    layout::over_aligned, layout::packed_and_unions, layout::packed_pointers, layout::large_frame.on(256),
    reported::widest_square.on(1).gives(reported::WIDEST_SQUARE), reported::edges_of_numbers.on(1).gives(reported::EDGES),
    reported::unrolled_noalias,
    atomics::atomic_8, atomics::atomic_16, atomics::atomic_32, atomics::atomic_64, atomics::atomic_orderings,
}
