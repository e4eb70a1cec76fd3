// Kernels whose sectors and bank conflicts were measured on an H100: see access_patterns.txt.
// With an argument, it launches single warps with many patterns of addresses instead.
#include <cstdint>
#include <initializer_list>

constexpr int kSide = 256, kCount = kSide * kSide, kTile = 32;

__device__ int globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void coalesced(float* out, const float* in) { out[globalIndex()] = in[globalIndex()]; }

__global__ void misaligned(float* out, const float* in) {
  out[globalIndex() + 3] = in[globalIndex() + 1];
}

__global__ void strided(float* out, const float* in) {
  out[globalIndex() * 2] = in[globalIndex() * 16];
}

struct Particle {
  float x, y, z;
};

__global__ void structures(float* out, const Particle* in) {
  const Particle particle = in[globalIndex()];
  out[globalIndex()] = particle.x * particle.y + particle.z;
}

__global__ void vectors(float4* out, const float4* in) { out[globalIndex()] = in[globalIndex()]; }

__global__ void bytes(char* out, const char* in) { out[globalIndex() * 3] = in[globalIndex()]; }

__global__ void gather(float* out, const float* in) {
  const unsigned hash = globalIndex() * 2654435761U;
  out[globalIndex()] = in[hash * hash >> 23] + in[blockIdx.x];
}

__global__ void everyThird(double* out, const double* in) {
  if (globalIndex() % 3 == 0) out[globalIndex()] = in[globalIndex() / 3];
}

__global__ void transposeNaive(float* out, const float* in) {
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  out[x * kSide + y] = in[y * kSide + x];
}

template <int Padding>
__global__ void transposeTiled(float* out, const float* in) {
  __shared__ float tile[kTile][kTile + Padding];
  const int x = blockIdx.x * kTile, y = blockIdx.y * kTile;
  tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * kSide + x + threadIdx.x];
  __syncthreads();
  out[(x + threadIdx.y) * kSide + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void reduceInterleaved(float* out, const float* in) {
  __shared__ float sums[256];
  sums[threadIdx.x] = in[globalIndex()];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    const unsigned i = 2 * step * threadIdx.x;
    if (i < blockDim.x) sums[i] += sums[i + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__global__ void stencil(double* out, const double* in) {
  __shared__ double row[2 * 256 + 2];
  row[2 * threadIdx.x] = in[globalIndex()];
  row[2 * threadIdx.x + 1] = in[globalIndex() + 1];
  __syncthreads();
  out[globalIndex()] = row[threadIdx.x] + row[threadIdx.x * 4 % 512];
}

__global__ void histogram(unsigned* bins) { atomicAdd(&bins[globalIndex() * 7 % 100], 1); }

template <int Pitch>
__global__ void loadMatrices(unsigned* out) {
  __shared__ uint4 rows[32 * Pitch];
  rows[threadIdx.x * Pitch] = {threadIdx.x, 1, 2, 3};
  __syncthreads();
  unsigned a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(&rows[threadIdx.x * Pitch])))
               : "memory");
  out[threadIdx.x] = a + b + c + d;
}

// The element that each lane takes; none if it is negative.
struct Pattern {
  int elements[32];
};

template <class T>
__global__ void oneWarp(T* out, const T* in, const __grid_constant__ Pattern pattern, int zero) {
  __shared__ T elements[256];
  const int element = pattern.elements[threadIdx.x];
  if (element < 0) return;
  elements[element] = in[element];
  __syncwarp(__activemask());
  out[element] = elements[element + zero];
}

unsigned draw(unsigned limit) {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 33) % limit;
}

// Lanes that differ only in the bits of `twins` take one element.
Pattern makePattern(int twins, int stride, unsigned lanes) {
  Pattern pattern;
  for (int lane = 0; lane < 32; ++lane) {
    const int leader = lane & ~twins;
    pattern.elements[lane] = leader < lane ? pattern.elements[leader]
                             : stride > 0  ? lane * stride % 256
                                           : draw(-stride);
  }
  for (int lane = 0; lane < 32; ++lane) {
    if ((lanes >> lane & 1) == 0) pattern.elements[lane] = -1;
  }
  return pattern;
}

template <class T>
void tryPatterns(void* out, const void* in) {
  const auto launch = [&](const Pattern& pattern) {
    oneWarp<<<1, 32>>>(static_cast<T*>(out), static_cast<const T*>(in), pattern, 0);
  };
  for (const int twins : {0, 1, 2, 3, 4, 8, 16, 31}) {
    for (const int stride : {1, 2, -16, -256}) launch(makePattern(twins, stride, ~0U));
  }
  for (const unsigned lanes :
       {0xFFU, 0xFFFFU, 0x55555555U, 0x33333333U, 0x0F0F0F0FU, 0x00FF00FFU, 0x9D3B64E1U}) {
    for (const int stride : {1, -256}) launch(makePattern(0, stride, lanes));
  }
}

template <class Out, class In>
void launch(void (*kernel)(Out*, const In*), void* out, void* in, dim3 grid = 64,
            dim3 block = 256) {
  kernel<<<grid, block>>>(static_cast<Out*>(out), static_cast<In*>(in));
}

int main(int argc, char**) {
  void *out, *in;
  cudaMalloc(&out, kCount * 16);
  cudaMalloc(&in, kCount * 16);
  cudaMemset(in, 0, kCount * 16);
  if (argc > 1) {
    tryPatterns<int>(out, in);
    tryPatterns<int2>(out, in);
    tryPatterns<int4>(out, in);
    return cudaDeviceSynchronize();
  }
  for (const auto kernel : {coalesced, misaligned, strided, gather, reduceInterleaved})
    launch(kernel, out, in);
  launch(structures, out, in);
  launch(vectors, out, in);
  launch(bytes, out, in);
  launch(everyThird, out, in);
  launch(stencil, out, in);
  for (const auto kernel : {transposeNaive, transposeTiled<0>, transposeTiled<1>})
    launch(kernel, out, in, {kSide / kTile, kSide / kTile}, {kTile, kTile});
  histogram<<<64, 256>>>(static_cast<unsigned*>(out));
  loadMatrices<8><<<1, 32>>>(static_cast<unsigned*>(out));
  loadMatrices<9><<<1, 32>>>(static_cast<unsigned*>(out));
  return cudaDeviceSynchronize();
}
