// The launches that checkpoints.py captures. usage: checkpointed TASK [FILE]
// It prints the seconds that they take, and appends the bytes that they change to the file.
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

__host__ __device__ unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7feb352dU + 1;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

__global__ void stir(unsigned* words) {
  unsigned& word = words[blockIdx.x * blockDim.x + threadIdx.x];
  word = scramble(word);
}

__global__ void smooth(const float* in, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 0.25f * in[max(i - 1, 0)] + 0.5f * in[i] + 0.25f * in[min(i + 1, count - 1)];
}

__global__ void multiply(const float* a, const float* b, float* c, int size) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < size; ++k) sum += a[y * size + k] * b[k * size + x];
  c[y * size + x] += sum;
}

template <class T, class Value>
T* upload(size_t count, Value value) {
  std::vector<T> host(count);
  for (size_t i = 0; i < count; ++i) host[i] = value(i);
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

float* uploadFloats(size_t count, unsigned seed) {
  return upload<float>(count, [seed](size_t i) { return 1 + scramble(i + seed) % 4096 / 64.0f; });
}

FILE* changes = nullptr;

// `launch` gives the memory that it changes. The first launches are not timed.
template <class Launch>
void measure(int untimed, int timed, size_t bytes, Launch launch) {
  for (int i = 0; i < untimed; ++i) launch(i);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = untimed; i < untimed + timed; ++i) {
    const void* const changed = launch(i);
    if (changes == nullptr) continue;
    std::vector<char> host(bytes);
    cudaMemcpy(host.data(), changed, bytes, cudaMemcpyDeviceToHost);
    fwrite(host.data(), 1, bytes, changes);
  }
  cudaDeviceSynchronize();
  printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

int main(int argc, char** argv) {
  const std::string task = argv[1];
  if (argc > 2) changes = fopen(argv[2], "wb");
  if (task == "sparse") {
    unsigned* heap = upload<unsigned>(1 << 28, scramble);
    measure(0, 10000, 4096, [&](int i) {
      unsigned* const words = heap + i * 26843;
      stir<<<4, 256>>>(words);
      return words;
    });
  } else if (task == "tiny") {
    unsigned* words = upload<unsigned>(32, scramble);
    measure(1, 300000, 128, [&](int) { return stir<<<1, 32>>>(words), words; });
  } else if (task == "stir") {
    const int count = 16 << 20;
    unsigned* words = upload<unsigned>(count, scramble);
    measure(1, 4, 4 * count, [&](int) { return stir<<<count / 256, 256>>>(words), words; });
  } else if (task == "smooth") {
    const int count = 16 << 20;
    float* fields[] = {uploadFloats(count, 0), uploadFloats(count, 0)};
    measure(1, 4, 4 * count, [&](int i) {
      smooth<<<count / 256, 256>>>(fields[i % 2], fields[1 - i % 2], count);
      return fields[1 - i % 2];
    });
  } else if (task == "multiply") {
    const int size = 512, count = size * size;
    float *a = uploadFloats(count, 0), *b = uploadFloats(count, count), *c = uploadFloats(count, 7);
    measure(1, 4, 4 * count, [&](int) {
      multiply<<<dim3(size / 32, size / 8), dim3(32, 8)>>>(a, b, c, size);
      return c;
    });
  }
  if (changes != nullptr) fclose(changes);
  return cudaDeviceSynchronize();
}
