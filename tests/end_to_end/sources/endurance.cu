// Each argument names a load or an upset that test_endurance.py puts a program through.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(...) puts(cudaGetErrorName(__VA_ARGS__))

__global__ void add(unsigned* sum, unsigned value) { atomicAdd(sum, value); }

__global__ void countBlocks(unsigned* sum) {
  if (threadIdx.x == blockDim.x - 1) atomicAdd(sum, 1);
}

__global__ void keepBlocks(unsigned* sum) { atomicAdd(sum, malloc(16) != nullptr); }

__global__ void mark(char* bytes, size_t stride) { bytes[threadIdx.x * stride] = threadIdx.x + 1; }

// The other warps wait at the barrier.
__global__ void endless(unsigned* sum, unsigned step) {
  if (threadIdx.x == 0) printf("started\n");
  if (threadIdx.x / 32 == 1) {
    unsigned i = 1;
    while (i != 0) sum[i % 2] += i += step;  // Never 0.
  }
  __syncthreads();
  sum[threadIdx.x % 2] = 0;
}

__global__ void await(volatile int* flag) {
  while (*flag == 0) {
  }
}

unsigned* counters() {
  unsigned* sum = nullptr;
  cudaMallocManaged(&sum, 8);
  sum[0] = sum[1] = 0;
  return sum;
}

void answer() {
  unsigned* sum = counters();
  add<<<6, 7>>>(sum, 1);
  SHOW(cudaDeviceSynchronize());
  printf("%u\n", *sum);
  cudaFree(sum);
}

void neverEnds() {
  endless<<<1, 96>>>(counters(), 2);
  cudaDeviceSynchronize();
}

volatile int* flag;

// The host never calls CUDA again.
void hostSpins() {
  cudaMallocHost(&flag, 4);
  *flag = 0;
  await<<<4, 32>>>(flag);
  while (*flag == 0) usleep(1000);
}

void handlerThatOnlyNotes() {
  signal(SIGINT, [](int) { write(1, "noted\n", 6); });
  neverEnds();
}

void letGo(int) { *flag = 1; }

void handlerThatEndsTheKernel() {
  cudaMallocHost(&flag, 4);
  *flag = 0;
  signal(SIGINT, letGo);
  await<<<1, 1>>>(flag);
  struct sigaction now;
  while (sigaction(SIGINT, nullptr, &now) == 0 && now.sa_handler == letGo) usleep(1000);
  raise(SIGINT);
  SHOW(cudaDeviceSynchronize());
  printf("%d %d\n", signal(SIGINT, SIG_DFL) == letGo, signal(SIGTERM, SIG_DFL) == SIG_DFL);
}

// A handler for faults, set before CUDA starts, and a timer that keeps interrupting the calls.
void ownHandlers() {
  signal(SIGSEGV, [](int) { _exit(write(1, "caught\n", 7) != 7); });
  struct sigaction tick{};
  tick.sa_handler = [](int) {};
  sigaction(SIGALRM, &tick, nullptr);
  ualarm(200, 200);
  unsigned* sum = counters();
  for (int i = 0; i < 20; ++i) {
    countBlocks<<<5000, 256>>>(sum);
    cudaDeviceSynchronize();
  }
  ualarm(0, 0);
  printf("%u\n", *sum);
  fflush(stdout);
  *static_cast<volatile int*>(flag) = 1;
}

void manyThreads() {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  for (unsigned id = 1; id <= 16; ++id) {
    threads.emplace_back([id, &right] {
      cudaStream_t streams[8];
      cudaEvent_t event;
      unsigned *sum, result = 0;
      for (cudaStream_t& stream : streams)
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      cudaEventCreate(&event);
      cudaMallocAsync(&sum, 4, streams[0]);
      cudaMemsetAsync(sum, 0, 4, streams[0]);
      for (int i = 0; i < 200; ++i) {
        cudaEventRecord(event, streams[i % 8]);
        cudaStreamWaitEvent(streams[(i + 1) % 8], event);
        add<<<2, 32, 0, streams[(i + 1) % 8]>>>(sum, id);
      }
      cudaMemcpyAsync(&result, sum, 4, cudaMemcpyDeviceToHost, streams[0]);
      cudaFreeAsync(sum, streams[0]);
      right += cudaStreamSynchronize(streams[0]) == cudaSuccess && result == 200 * 64 * id;
      for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
      cudaEventDestroy(event);
    });
  }
  for (std::thread& thread : threads) thread.join();
  printf("%d\n", right.load());
}

long peakKilobytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

// The last nine tenths may not take four bytes each.
void millionLaunches() {
  unsigned* sum = counters();
  long early = 0;
  for (int i = 0; i < 1000000; ++i) {
    add<<<1, 1>>>(sum, 1);
    if (i % 1000 == 0) cudaDeviceSynchronize();
    if (i == 100000) early = peakKilobytes();
  }
  SHOW(cudaDeviceSynchronize());
  printf("%u %s\n", *sum, peakKilobytes() - early < 3500 ? "flat" : "grown");
  cudaFree(sum);
}

// Only the pages that are touched take memory.
void vastAllocation() {
  const size_t stride = (3ull << 29) + 1, last = 3 * stride;
  char *bytes, values[3];
  SHOW(cudaMalloc(&bytes, last + 2));
  cudaMemset(bytes + last + 1, 9, 1);
  mark<<<1, 4>>>(bytes, stride);
  cudaMemcpy(values, bytes + last, 2, cudaMemcpyDeviceToHost);
  cudaMemcpy(values + 2, bytes + 2 * stride, 1, cudaMemcpyDeviceToHost);
  printf("%d %d %d\n", values[0], values[1], values[2]);
  SHOW(cudaFree(bytes));
}

void outOfMemory() {
  void* memory;
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
  for (const size_t bytes : {size_t{1} << 46, ~size_t{0}}) {
    SHOW(cudaMalloc(&memory, bytes));
    SHOW(cudaMallocManaged(&memory, bytes));
    SHOW(cudaMallocHost(&memory, bytes));
    SHOW(cudaMallocAsync(&memory, bytes, 0));
  }
  SHOW(cudaMallocArray(&array, &format, 32768, 32768));
  std::vector<void*> all;
  while (cudaMalloc(&memory, 1 << 20) == cudaSuccess) all.push_back(memory);
  SHOW(cudaGetLastError());
  printf("%zu\n", all.size());
  for (void* each : all) cudaFree(each);
  answer();
}

void vastGrid() {
  unsigned* sum = counters();
  countBlocks<<<dim3(625, 25, 25), 256>>>(sum);
  SHOW(cudaDeviceSynchronize());
  printf("%u\n", *sum);
  cudaFree(sum);
}

void millionBlocks() {
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 << 20);
  unsigned* sum = counters();
  keepBlocks<<<4096, 256>>>(sum);
  SHOW(cudaDeviceSynchronize());
  printf("%u\n", *sum);
  cudaFree(sum);
}

template <class Child>
void inChild(Child child) {
  fflush(stdout);
  if (fork() == 0) {
    child();
    exit(0);
  }
  int status = -1;
  wait(&status);
  printf("child %d\n", status);
}

// Before CUDA starts, and while a kernel runs.
void forkAndExec() {
  const auto again = [] { execl("/proc/self/exe", "endurance", "answer", nullptr); };
  inChild(answer);
  cudaMallocHost(&flag, 4);
  *flag = 0;
  await<<<1, 1>>>(flag);
  inChild([] { SHOW(cudaDeviceSynchronize()); });
  inChild(again);
  fflush(stdout);
  again();
}

bool hasLlvm() {
  std::string maps;
  std::getline(std::ifstream("/proc/self/maps"), maps, '\0');
  return maps.find("libLLVM") != std::string::npos;
}

void exitWhileCompiling() {
  endless<<<1, 32>>>(counters(), 2);  // One warp alone does end.
  while (!hasLlvm()) usleep(100);
  const std::clock_t end = std::clock() + std::atoi(std::getenv("CPU_MICROSECONDS"));
  while (std::clock() < end && cudaStreamQuery(nullptr) == cudaErrorNotReady) usleep(1000);
}

void exitOnAnotherThread() {
  exitWhileCompiling();
  std::thread(std::exit, 0).join();
}

int main(int, char** arguments) {
#define SITUATION(name) {#name, name}
  const std::map<std::string, void (*)()> situations = {SITUATION(answer),
                                                        SITUATION(neverEnds),
                                                        SITUATION(hostSpins),
                                                        SITUATION(handlerThatOnlyNotes),
                                                        SITUATION(handlerThatEndsTheKernel),
                                                        SITUATION(ownHandlers),
                                                        SITUATION(manyThreads),
                                                        SITUATION(millionLaunches),
                                                        SITUATION(vastAllocation),
                                                        SITUATION(outOfMemory),
                                                        SITUATION(vastGrid),
                                                        SITUATION(millionBlocks),
                                                        SITUATION(forkAndExec),
                                                        SITUATION(exitWhileCompiling),
                                                        SITUATION(exitOnAnotherThread)};
  situations.at(arguments[1])();
}
