// The same simulation in CUDA C++ with CUB, to compare the time of a step:
//
//     nvcc -O3 -arch=native -fmad=false twin.cu -o twin && ./twin
//
// Without fused multiply-adds it rounds as Rust does, and so ends with the same number of particles.

#include <cub/cub.cuh>
#include <thrust/iterator/transform_iterator.h>

#include <chrono>
#include <cstdio>

constexpr int SIDE = 256, COUNT = 1 << 20;
constexpr float DT = 0.004f;

struct Particle {
    float x, y, vx, vy, life;
    __device__ int cell() const { return min(unsigned(y * SIDE), SIDE - 1) * SIDE + min(unsigned(x * SIDE), SIDE - 1); }
};
struct IsAlive {
    __device__ bool operator()(const Particle& p) const { return p.life > 0; }
};
struct Energy {
    __host__ __device__ float operator()(const Particle& p) const { return 0.5f * (p.vx * p.vx + p.vy * p.vy); }
};

#define EACH(i, n) int i = blockIdx.x * 256 + threadIdx.x; if (i >= n) return
#define OVER(n) <<<(n + 255) / 256, 256>>>

__global__ void create(Particle* all) {
    EACH(i, COUNT);
    auto random = [&](unsigned long long salt) { return float((i + 1) * salt >> 40) / 16777216.0f; };
    auto spin = [](float t) { return 4 * t * (1 - t); };
    float x = random(0xC13FA9A902A6328F), y = random(0x91E10DA5C79E7B1D);
    all[i] = {x, y, spin(x) * (0.5f - y) * 4, spin(y) * (x - 0.5f) * 4, random(0x9E3779B97F4A7C15)};
}

__global__ void hash(const Particle* __restrict__ all, int n, unsigned short* cells, int* order) {
    EACH(i, n);
    cells[i] = all[i].cell(), order[i] = i;
}

__global__ void gather(const Particle* __restrict__ all, const int* __restrict__ order, int n, Particle* sorted) {
    EACH(i, n);
    sorted[i] = all[order[i]];
}

__global__ void find_starts(const unsigned short* __restrict__ cells, int n, int* starts) {
    EACH(cell, SIDE * SIDE + 1);
    starts[cell] = cub::LowerBound(cells, n, cell);
}

__global__ void step(const Particle* __restrict__ all, const int* __restrict__ starts, int n, Particle* moved) {
    EACH(i, n);
    Particle p = all[i];
    int column = p.cell() % SIDE, own_row = p.cell() / SIDE;
    float fx = 8 * (0.5f - p.x), fy = 8 * (0.5f - p.y);
    for (int row = max(own_row - 1, 0); row < min(own_row + 2, SIDE); row++) {
        int end = starts[row * SIDE + min(column + 2, SIDE)];
        for (int j = starts[row * SIDE + max(column - 1, 0)]; j < end; j++) {
            float dx = p.x - all[j].x, dy = p.y - all[j].y;
            float push = fmaxf(1000 - (dx * dx + dy * dy) * (1000 * SIDE * SIDE), 0);
            fx += push * dx, fy += push * dy;
        }
    }
    p.vx += fx * DT, p.vy += fy * DT;
    p.x += p.vx * DT, p.y += p.vy * DT;
    p.life = p.x >= 0 && p.x < 1 && p.y >= 0 && p.y < 1 ? p.life - DT : 0;
    moved[i] = p;
}

template <class T> T* buffer(size_t n) {
    T* values = nullptr;
    cudaMalloc(&values, n * sizeof(T));
    return values;
}

int main() {
    size_t bytes = 64 << 20;
    auto *all = buffer<Particle>(COUNT), *sorted = buffer<Particle>(COUNT), *moved = buffer<Particle>(COUNT);
    auto *starts = buffer<int>(SIDE * SIDE + 1), *left = buffer<int>(1);
    cub::DoubleBuffer cells(buffer<unsigned short>(COUNT), buffer<unsigned short>(COUNT));
    cub::DoubleBuffer order(buffer<int>(COUNT), buffer<int>(COUNT));
    auto* scratch = buffer<char>(bytes);
    float *total = buffer<float>(1), energy;
    for (int steps : {2, 50}) {
        auto start = std::chrono::steady_clock::now();
        int n = COUNT;
        create OVER(n)(all);
        for (int i = 0; i < steps; i++) {
            hash OVER(n)(all, n, cells.Current(), order.Current());
            cub::DeviceRadixSort::SortPairs(scratch, bytes, cells, order, n);
            gather OVER(n)(all, order.Current(), n, sorted);
            find_starts OVER(SIDE * SIDE + 1)(cells.Current(), n, starts);
            step OVER(n)(sorted, starts, n, moved);
            cub::DeviceSelect::If(scratch, bytes, moved, all, left, n, IsAlive());
            cudaMemcpy(&n, left, sizeof n, cudaMemcpyDeviceToHost);
            cub::DeviceReduce::Sum(scratch, bytes, thrust::make_transform_iterator(all, Energy()), total, n);
        }
        cudaMemcpy(&energy, total, sizeof energy, cudaMemcpyDeviceToHost);
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        if (cudaError_t error = cudaGetLastError()) return puts(cudaGetErrorString(error)), 1;
        if (steps > 2) printf("twin: %d left, with energy %.2f, at %.1fµs a step\n", n, energy, time.count() / steps);
    }
}
