// Work of a chosen size, for measuring how checking grows with it: `growth TASK SIZE` prints the
// seconds of CPU time that the task took, the peak resident megabytes, and the megabytes touched.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

constexpr int kThreads = 128;

// Reads and writes every element.
template <class T>
__global__ void update(T* data) {
  data[blockIdx.x * size_t{kThreads} + threadIdx.x] += 1;
}

// Several blocks read each element of `in`, in no regular order.
__global__ void gather(const unsigned* in, unsigned* out, size_t count) {
  const size_t i = blockIdx.x * size_t{kThreads} + threadIdx.x;
  out[i] = in[i] + in[(i + 4099) % count] + in[i * 33 % count];
}

// Each block publishes a sum with a fence and a ticket, and the last adds them up.
__global__ void reduce(unsigned* sums, unsigned* tickets) {
  __shared__ unsigned values[32];
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = values[31];
  __threadfence();
  if (atomicInc(tickets, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned block = 1; block < gridDim.x; ++block) sums[0] += sums[block];
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string task = arguments[1];
  const size_t size = std::strtoull(arguments[2], nullptr, 10);
  const size_t bytes = task == "blocks"     ? (size + 1) * sizeof(unsigned)
                       : task == "launches" ? size_t{64} << 10
                                            : size << 20;
  const size_t words = bytes / sizeof(unsigned);
  unsigned* data = nullptr;
  cudaMalloc(&data, bytes);
  cudaMemset(data, 0, bytes);
  cudaDeviceSynchronize();

  const std::clock_t start = std::clock();
  if (task == "words") {
    update<<<words / kThreads, kThreads>>>(data);
  } else if (task == "bytes") {
    update<<<bytes / kThreads, kThreads>>>(reinterpret_cast<unsigned char*>(data));
  } else if (task == "gather") {
    gather<<<words / 2 / kThreads, kThreads>>>(data, data + words / 2, words / 2);
  } else if (task == "blocks") {
    reduce<<<size, 32>>>(data + 1, data);
  } else if (task == "launches") {
    for (size_t launch = 0; launch < size; ++launch) update<<<8, kThreads>>>(data);
  } else {
    return 2;
  }
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%f %f %f\n", seconds, usage.ru_maxrss / 1024.0, bytes / 1048576.0);
  cudaFree(data);
}
