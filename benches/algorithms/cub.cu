// The twin of src/cases.rs and src/timing.rs. For each line `case bytes length` it prints the two times and a checksum.
// CUB has no gather, scatter or search, so those are Thrust's.

#include <cub/cub.cuh>
#include <thrust/binary_search.h>
#include <thrust/gather.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scatter.h>
#include <thrust/system/cuda/execution_policy.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <vector>

using u32 = unsigned;
using u64 = unsigned long long;
#define BOTH __host__ __device__

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::cerr << cudaGetErrorString(status) << "\n";
    exit(1);
}

cudaStream_t stream;

struct alignas(16) Quad {
    u32 x, y, z, w;
    BOTH Quad operator+(Quad o) const { return {x + o.x, y + o.y, z + o.z, w + o.w}; }
    BOTH bool operator==(Quad o) const { return x == o.x && y == o.y && z == o.z && w == o.w; }
};

template <class T> BOTH T make(u64 bits) {
    if constexpr (sizeof(T) == 16) return {u32(bits), u32(bits >> 32), u32(bits >> 8), u32(bits >> 16)};
    else return T(bits);
}

struct KeyOf {
    template <class T> BOTH T operator()(T value) const { return value; }
    BOTH u32 operator()(Quad value) const { return value.x; }
};
struct Decompose {
    BOTH cuda::std::tuple<u32&> operator()(Quad& value) const { return {value.x}; }
};
struct IsOdd {
    template <class T> BOTH bool operator()(T value) const { return KeyOf()(value) & 1; }
};
struct Bin {
    template <class T> BOTH u32 operator()(T value) const { return u32(KeyOf()(value)) >> 24; }
};
struct Less {
    template <class T> BOTH bool operator()(T a, T b) const { return KeyOf()(a) < KeyOf()(b); }
};

BOTH u64 random_at(u64 index) {
    u64 bits = (index + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

BOTH u64 run_of(u64 index) { return (index + random_at(index / 16) % 16) / 16; }

enum Pattern { ZERO, RANDOM, OTHER_RANDOM, RUNS, PERMUTATION, OFFSETS, EVEN, NEEDLES };

template <class T> __global__ void fill(T* values, u64 n, Pattern pattern) {
    u64 i = u64(blockIdx.x) * 256 + threadIdx.x, back = random_at(i) % 1000;
    if (i >= n) return;
    u64 bits[] = {0, random_at(i), random_at(n + i), run_of(i), i * 0x9E3779B1 % n, i ? i * 1000 - back : 0, 2 * i,
                  random_at(i) % (2 * n)};
    values[i] = make<T>(bits[pattern]);
}

std::vector<void*> buffers;

template <class T> T* buffer(int n, Pattern pattern = ZERO) {
    T* values;
    check(cudaMallocAsync(&values, n * sizeof(T), stream));
    fill<<<(n + 255) / 256, 256, 0, stream>>>(values, n, pattern);
    buffers.push_back(values);
    return values;
}

template <class T> T first(T* values) {
    T value;
    check(cudaMemcpyAsync(&value, values, sizeof(T), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return value;
}

template <class T> __global__ void add_terms(const T* values, u64 n, u64* total) {
    u64 sum = 0;
    for (u64 i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += (i + 1) * u32(KeyOf()(values[i]));
    atomicAdd(total, sum);
}

template <class T> u64 checksum(T* values, int n) {
    u64* total = buffer<u64>(1);
    add_terms<<<512, 256, 0, stream>>>(values, n, total);
    return first(total);
}

double median(int n, std::function<void()> work) {
    int calls = std::clamp((1 << 27) / n, 1, 32), batches = n < 1 << 27 ? 7 : 3;
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> times(batches);
    for (float& time : times) {
        work();
        check(cudaEventRecord(start, stream));
        for (int call = 0; call < calls; call++) work();
        check(cudaEventRecord(end, stream));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&time, start, end));
    }
    std::sort(times.begin(), times.end());
    return times[batches / 2] * 1e3 / calls;
}

struct Times {
    double in_graph, in_calls;
    Times operator-(Times o) const { return {in_graph - o.in_graph, in_calls - o.in_calls}; }
};

// As in CUB, `work` with no scratch memory only says how much it needs.
Times timed(int n, std::function<cudaError_t(void*, size_t&)> work) {
    size_t bytes = 0;
    check(work(nullptr, bytes));
    double in_calls = median(n, [&] {
        void* scratch = &bytes;
        if (bytes) check(cudaMallocAsync(&scratch, bytes, stream));
        check(work(scratch, bytes));
        if (bytes) check(cudaFreeAsync(scratch, stream));
    });
    void* scratch = buffer<u64>(bytes / 8 + 1);
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    check(work(scratch, bytes));
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    return {median(n, [&] { check(cudaGraphLaunch(replay, stream)); }), in_calls};
}

#define CUB(call, ...) timed(n, [&](void* s, size_t& b) { return cub::call(s, b, __VA_ARGS__, stream); })
#define PLAIN(...) timed(n, [&](void* s, size_t&) { if (s) { __VA_ARGS__; } return cudaGetLastError(); })

template <class T> void copy(T* to, T* from, int n) {
    check(cudaMemcpyAsync(to, from, n * sizeof(T), cudaMemcpyDeviceToDevice, stream));
}

// Numbers go to CUB as plain pointers, which it loads fastest.
template <class T> auto keys_of(T* values) {
    if constexpr (sizeof(T) == 16) return thrust::make_transform_iterator(values, KeyOf());
    else return values;
}

template <class T> std::pair<Times, u64> run(const std::string& name, int n) {
    using Key = decltype(KeyOf()(T()));
    T *values = buffer<T>(n, name == "unique" ? RUNS : name == "search" ? NEEDLES : RANDOM), *out = buffer<T>(n), zero{};
    int* count = buffer<int>(1);
    cuda::std::plus<> plus;
    auto policy = thrust::cuda::par_nosync.on(stream);
    auto all = [&](Times times) { return std::pair(times, checksum(out, n)); };
    auto counted = [&](Times times) { return std::pair(times, checksum(out, first(count))); };

    if (name == "reduce") return all(CUB(DeviceReduce::Reduce, values, out, n, plus, zero));
    if (name == "scan") return all(CUB(DeviceScan::ExclusiveScan, values, out, plus, zero, n));
    if (name == "filter") return counted(CUB(DeviceSelect::If, values, out, count, n, IsOdd()));
    if (name == "partition") return counted(CUB(DevicePartition::If, values, out, count, n, IsOdd()));
    if (name == "unique") return counted(CUB(DeviceSelect::Unique, values, out, count, n));
    if (name == "sort" || name == "merge-sort") {
        Times copying = PLAIN(copy(out, values, n));
        T *spare = buffer<T>(n), *sorted = out;
        Times times = timed(n, [&](void* s, size_t& b) {
            if (s) copy(out, values, n);
            if (name == "merge-sort") return cub::DeviceMergeSort::StableSortKeys(s, b, out, n, Less(), stream);
            cub::DoubleBuffer<T> keys(out, spare);
            cudaError_t status;
            if constexpr (sizeof(T) == 16) status = cub::DeviceRadixSort::SortKeys(s, b, keys, n, Decompose(), stream);
            else status = cub::DeviceRadixSort::SortKeys(s, b, keys, n, 0, 8 * sizeof(T), stream);
            sorted = keys.Current();
            return status;
        });
        return {times - copying, checksum(sorted, n)};
    }
    if (name == "sort-pairs") {
        Key *keys = buffer<Key>(n, OTHER_RANDOM), *moved = buffer<Key>(n), *spare_keys = buffer<Key>(n);
        T *spare = buffer<T>(n), *sorted = out;
        Times copying = PLAIN(copy(moved, keys, n), copy(out, values, n));
        Times times = timed(n, [&](void* s, size_t& b) {
            if (s) copy(moved, keys, n), copy(out, values, n);
            cub::DoubleBuffer<Key> both_keys(moved, spare_keys);
            cub::DoubleBuffer<T> both(out, spare);
            cudaError_t status = cub::DeviceRadixSort::SortPairs(s, b, both_keys, both, n, 0, 8 * sizeof(Key), stream);
            sorted = both.Current();
            return status;
        });
        return {times - copying, checksum(sorted, n)};
    }
    if (name == "reduce-by-key") {
        u32 *keys = buffer<u32>(n, RUNS), *distinct = buffer<u32>(n);
        return counted(CUB(DeviceReduce::ReduceByKey, keys, distinct, values, out, count, plus, n));
    }
    if (name == "scan-by-key") {
        u32* keys = buffer<u32>(n, RUNS);
        return all(CUB(DeviceScan::InclusiveScanByKey, keys, values, out, plus, n, cuda::std::equal_to<>()));
    }
    if (name == "segmented-reduce") {
        int* offsets = buffer<int>(n / 1000 + 1, OFFSETS);
        return all(CUB(DeviceSegmentedReduce::Reduce, values, out, n / 1000, offsets, offsets + 1, plus, zero));
    }
    if (name == "gather" || name == "scatter") {
        u32* indices = buffer<u32>(n, PERMUTATION);
        if (name == "gather") return all(PLAIN(thrust::gather(policy, indices, indices + n, values, out)));
        return all(PLAIN(thrust::scatter(policy, values, values + n, indices, out)));
    }
    if (name == "count") {
        Times times = CUB(DeviceReduce::TransformReduce, values, count, n, plus, IsOdd(), 0);
        return {times, first(count)};
    }
    if (name == "argmin") {
        Key* least = buffer<Key>(1);
        Times times = CUB(DeviceReduce::ArgMin, keys_of(values), least, count, n);
        return {times, first(count)};
    }
    if (name == "histogram") {
        u32* bins = buffer<u32>(256);
        auto samples = thrust::make_transform_iterator(values, Bin());
        Times times = CUB(DeviceHistogram::HistogramEven, samples, bins, 257, 0u, 256u, n);
        return {times, checksum(bins, 256)};
    }
    if (name == "search") {
        Key* table = buffer<Key>(n, EVEN);
        u64* found = buffer<u64>(n);
        Times times = PLAIN(thrust::lower_bound(policy, table, table + n, keys_of(values), keys_of(values) + n, found));
        return {times, checksum(found, n)};
    }
    std::cerr << "there is no case " << name << "\n";
    exit(1);
}

int main() {
    // The pool keeps as much as Warpkiln's does.
    cudaMemPool_t pool;
    u64 kept = 1 << 30;
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    std::string name;
    for (int bytes, n; std::cin >> name >> bytes >> n;) {
        auto [times, sum] = (bytes == 4 ? run<u32> : bytes == 8 ? run<u64> : run<Quad>)(name, n);
        for (void* values : buffers) check(cudaFreeAsync(values, stream));
        buffers.clear();
        check(cudaStreamSynchronize(stream));
        std::cout << times.in_graph << " " << times.in_calls << " " << sum << std::endl;
    }
}
