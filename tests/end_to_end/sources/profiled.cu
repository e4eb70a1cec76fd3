// Situations for `ocelot profile`. The argument names one.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

__device__ unsigned long long clockNow() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(time));
  return time;
}

// Its name tells its launches apart.
template <int Id>
__global__ void linger(int microseconds) {
  for (const auto start = clockNow(); clockNow() - start < microseconds * 1000ULL;) {
  }
}

__global__ void awaitFlag(volatile int* flags) {
  flags[1] = 1;
  while (flags[0] == 0) {
  }
}

__global__ void scale(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = values[i] * 3 + 1;  // </script><img src=x onerror="document.title=1">
}

__global__ void wasteful(float* values, int* total) {
  __shared__ float column[32 * 32];
  int table[64];
  const int lane = threadIdx.x;
  column[lane * 32] = lane;  // conflicts
  __syncthreads();
  values[lane * 64] = 1;             // scattered
  atomicAdd(total, 1);               // collides
  atomicAdd(&values[lane * 32], 1);  // spreads
  table[total[1]] = 5;               // local
  total[32 + lane] = table[total[2]] + column[lane];
  if (lane < 8) {                                                            // splits
    for (int i = 0; i < total[3]; ++i) values[lane] = values[lane] * 2 + 1;  // idles
  }
}

// Its name reads as markup.
struct img;
template <class>
__global__ void tagged() {}

double cpuSeconds() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

// Nearly all of its time is in the C library.
template <int Id>
[[gnu::noinline]] void crunch(double seconds) {
  for (const double start = cpuSeconds(); cpuSeconds() - start < seconds;) {
    for (int i = 0; i < 10000; ++i) std::rand();
  }
}

template <class T>
T* zeros(int count) {
  T* values;
  cudaMalloc(&values, count * sizeof(T));
  cudaMemset(values, 0, count * sizeof(T));
  return values;
}

cudaStream_t newStream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

// It runs until the first flag is set.
volatile int* startEndlessKernel(cudaStream_t stream) {
  volatile int* flags;
  cudaMallocHost(&flags, 2 * sizeof(int));
  flags[0] = flags[1] = 0;
  awaitFlag<<<1, 1, 0, stream>>>(flags);
  while (flags[1] == 0) usleep(100);
  return flags;
}

void phases() {
  nvtxNameOsThreadA(getpid(), "conductor");
  nvtxRangePushA("prepare");
  crunch<0>(0.1);
  std::vector<float> host(1000);
  float* const values = zeros<float>(2000);
  cudaMemcpy(values, host.data(), 4000, cudaMemcpyHostToDevice);
  nvtxRangePop();
  nvtxRangePushW(L"compute \u00e9\u20ac\U0001F600");
  for (int i = 0; i < 3; ++i) {
    nvtxRangePushA("=step, \"</script>\"\n\xff");
    scale<<<4, 256, 128>>>(values, 1000);
    nvtxRangePop();
  }
  linger<0><<<1, 1>>>(50'000);
  cudaMemcpy(values + 1000, values, 2000, cudaMemcpyDeviceToDevice);
  cudaMemcpy(host.data(), values, 4000, cudaMemcpyDeviceToHost);
  nvtxRangePop();
  nvtxRangePop();  // One too many.
  nvtxMarkA("done");
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t named{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  named.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  named.message.registered = nvtxDomainRegisterStringA(domain, "rest");
  const nvtxRangeId_t rest = nvtxDomainRangeStartEx(domain, &named);
  usleep(30'000);
  std::thread([=] { nvtxDomainRangeEnd(domain, rest); }).join();
  std::printf("%g\n", host[0]);
}

// Each `linger` is waited for in another way, while a kernel runs that nobody waits for.
void waits() {
  constexpr int kLong = 20'000;
  const cudaStream_t first = newStream(), second = newStream();
  volatile int* const flags = startEndlessKernel(newStream());
  cudaEvent_t event;
  cudaEventCreate(&event);

  linger<1><<<1, 1, 0, first>>>(kLong);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
  linger<2><<<1, 1, 0, second>>>(kLong);
  cudaStreamSynchronize(second);

  linger<3><<<1, 1, 0, first>>>(kLong);
  cudaEventRecord(event, first);
  cudaEventSynchronize(event);

  linger<4><<<1, 1, 0, first>>>(kLong);
  while (cudaStreamQuery(first) == cudaErrorNotReady) {
  }

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
  linger<5><<<1, 1, 0, first>>>(kLong);
  cudaLaunchHostFunc(second, [](void*) { usleep(kLong); }, nullptr);
  cudaEventRecord(event, second);
  cudaStreamWaitEvent(first, event);
  linger<6><<<1, 1, 0, first>>>(kLong);
  cudaStreamEndCapture(first, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, first);
  cudaStreamSynchronize(first);

  flags[0] = 1;
  cudaDeviceSynchronize();
}

// The first kernel runs until the queue behind it is full.
void fullQueue() {
  volatile int* const flags = startEndlessKernel(nullptr);
  std::atomic<int> launched = 0;
  std::thread opener([&] {
    while (launched < 1000) usleep(1000);
    for (int seen = 0; seen != launched; usleep(100'000)) seen = launched;
    flags[0] = 1;
  });
  for (; launched < 5000; ++launched) linger<0><<<1, 1>>>(0);
  cudaDeviceSynchronize();
  opener.join();
}

void family() {
  if (fork() == 0) {
    crunch<1>(0.05);
    linger<1><<<1, 1>>>(0);
    std::exit(cudaDeviceSynchronize());
  }
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([] {
      crunch<2>(0.05);
      linger<2><<<1, 1, 0, cudaStreamPerThread>>>(0);
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  wait(nullptr);
}

void crash() {
  linger<0><<<1, 1>>>(0);
  nvtxRangePushA("doomed");
  startEndlessKernel(nullptr);
  raise(SIGKILL);
}

volatile sig_atomic_t caught = 0;

// The program has all signals for itself, and none of its sleeps is cut short.
void signals() {
  for (int signal = 1; signal <= SIGRTMAX; ++signal)
    std::signal(signal, [](int) { caught = caught + 1; });
  cudaFree(nullptr);
  int interrupted = 0;
  std::thread busy([] {
    sigset_t all, pending;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    crunch<1>(0.1);
    sigpending(&pending);
    if (!sigisemptyset(&pending)) std::puts("a signal is pending");
  });
  for (int i = 0; i < 100; ++i) {
    crunch<0>(0.001);
    interrupted += usleep(200) != 0;
  }
  busy.join();
  pthread_t cancelled;
  pthread_create(&cancelled, nullptr, [](void*) -> void* { return pause(), nullptr; }, nullptr);
  pthread_cancel(cancelled);
  void* result;
  pthread_join(cancelled, &result);
  crunch<2>(0.02);
  raise(SIGPROF);
  std::printf("%d caught, %d interrupted, cancelled %d\n", caught, interrupted,
              result == PTHREAD_CANCELED);
}

void lines() {
  float* const values = zeros<float>(4096);
  int* const total = zeros<int>(64);
  const int rounds = 10;
  cudaMemcpy(total + 3, &rounds, sizeof rounds, cudaMemcpyHostToDevice);
  for (int i = 0; i < 2; ++i) wasteful<<<1, 32>>>(values, total);
  scale<<<4, 256>>>(values, 1024);
  tagged<img><<<1, 32>>>();
  cudaDeviceSynchronize();
}

int main(int, char** words) {
  const std::pair<std::string, void (*)()> situations[] = {
      {"phases", phases}, {"waits", waits},     {"fullQueue", fullQueue}, {"family", family},
      {"crash", crash},   {"signals", signals}, {"lines", lines}};
  for (const auto& [name, run] : situations) {
    if (name == words[1]) run();
  }
}
