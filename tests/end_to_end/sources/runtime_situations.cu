// nvcc: -lcuda
// Each argument names a situation that test_runtime.py puts the runtime in.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include <cuda.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHOW(...) puts(cudaGetErrorName(cudaError_t(__VA_ARGS__)))

__global__ void say(int value) { printf("device %d\n", value); }
__global__ void store(int* out) { *out = 1; }
__global__ void nothing() {}

__global__ void spin(volatile int* flags) {
  flags[0] = 1;
  while (flags[1] == 0) {
  }
}

volatile int* startSpinning() {
  volatile int* flags;
  cudaMallocHost(&flags, 8);
  flags[0] = flags[1] = 0;
  spin<<<1, 1>>>(flags);
  while (flags[0] == 0) usleep(100);
  return flags;
}

void outputWaitsForTheHost() {
  int* done;
  cudaMallocHost(&done, 4);
  *done = 0;
  say<<<1, 1>>>(1);
  store<<<1, 1>>>(done);
  while (*(volatile int*)done == 0) usleep(100);
  puts("host 1");
  cudaDeviceSynchronize();
  puts("host 2");
  say<<<1, 1>>>(2);
}

void blockingLaunch() {
  say<<<1, 1>>>(1);
  puts("host");
  store<<<1, 1>>>(nullptr);
  SHOW(cudaGetLastError());
}

void exitDuringKernel() {
  startSpinning();
  exit(7);
}

void exitInCallback() {
  cudaLaunchHostFunc(0, [](void*) { exit(8); }, nullptr);
  pause();
}

void callInCallbackDuringReset() {
  const auto callLate = [](void*) {
    usleep(200000);
    SHOW(cudaFree(nullptr));
  };
  cudaLaunchHostFunc(0, callLate, nullptr);
  SHOW(cudaDeviceReset());
}

// Constructed before the first CUDA call, and so destroyed after all that the runtime sets up.
struct Late {
  bool armed = false;
  ~Late() {
    if (!armed) return;
    say<<<1, 1>>>(3);
    SHOW(cudaDeviceSynchronize());
  }
} late;

void lateDestructor() {
  late.armed = true;
  nothing<<<1, 1>>>();
}

// With the signal blocked in the program's one thread, it must stay pending.
void signals() {
  volatile int* flags = startSpinning();
  sigset_t user;
  sigemptyset(&user);
  sigaddset(&user, SIGUSR1);
  sigprocmask(SIG_BLOCK, &user, nullptr);
  kill(getpid(), SIGUSR1);
  usleep(20000);
  printf("%d\n", sigwaitinfo(&user, nullptr) == SIGUSR1);
  flags[1] = 1;
  SHOW(cudaDeviceSynchronize());
}

void unsupportedCall() {
  SHOW(cudaDestroyExternalMemory(nullptr));
  cudaSetDevice(0);
  SHOW(cudaDestroyExternalMemory(nullptr));
  SHOW(cudaGetLastError());
}

void refusedLaunches() {
  for (int i = 0; i < 3; i++) nothing<<<1, 2000>>>();
  nothing<<<1, 1, 100000>>>();
  SHOW(cudaGetLastError());
  say<<<1, 1>>>(4);
}

void unsupportedInstruction() {
  const char* text = R"(.version 8.7
        .target sm_90
        .address_size 64
        .visible .entry later() { tcgen05.fence::before_thread_sync; ret; }
        .visible .entry fine() { ret; })";
  CUmodule module;
  CUfunction function;
  cudaSetDevice(0);
  SHOW(cuModuleLoadData(&module, text));
  for (const char* name : {"later", "fine"}) {
    cuModuleGetFunction(&function, module, name);
    SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
  }
  SHOW(cudaDeviceSynchronize());
}

// The question must not make the second stream wait for the first.
void queryOfTheLegacyStream() {
  volatile int* flags;
  cudaStream_t first, second;
  cudaMallocHost(&flags, 8);
  flags[1] = 0;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  spin<<<1, 1, 0, first>>>(flags);
  SHOW(cudaStreamQuery(0));
  store<<<1, 1, 0, second>>>((int*)flags + 1);
  SHOW(cudaStreamSynchronize(0));
}

void staleHandles() {
  cudaStream_t stream, next;
  cudaEvent_t event;
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  cudaStreamDestroy(stream);
  cudaStreamCreate(&next);
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamSynchronize((cudaStream_t)event));
  cudaDeviceReset();
  SHOW(cudaEventQuery(event));
}

long peakMegabytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

struct Large {
  char bytes[4000];
};

__global__ void slow(Large) { __nanosleep(1000); }

// Unbounded, the queue would hold 200 MB of arguments.
void longQueue() {
  slow<<<1, 1>>>({});
  cudaDeviceSynchronize();
  const long before = peakMegabytes();
  cudaLaunchHostFunc(0, [](void*) { usleep(300000); }, nullptr);
  for (int i = 0; i < 50000; i++) slow<<<1, 1>>>({});
  SHOW(cudaDeviceSynchronize());
  printf("%d\n", peakMegabytes() - before < 64);
}

// Together these are far more than the machine has, but each is freed before the next is used.
void reuseInStream() {
  size_t available, total;
  cudaMemGetInfo(&available, &total);
  cudaLaunchHostFunc(0, [](void*) { usleep(100000); }, nullptr);
  for (int i = 0; i < 8; i++) {
    int* buffer = nullptr;
    cudaMallocAsync(&buffer, available / 3, 0);
    store<<<1, 1>>>(buffer);
    cudaFreeAsync(buffer, 0);
  }
  cudaDeviceSynchronize();
  SHOW(cudaGetLastError());
}

int main(int, char** arguments) {
#define SITUATION(name) {#name, name}
  const std::map<std::string, void (*)()> situations = {
      SITUATION(outputWaitsForTheHost),  SITUATION(blockingLaunch),
      SITUATION(exitDuringKernel),       SITUATION(exitInCallback),
      SITUATION(lateDestructor),         SITUATION(signals),
      SITUATION(unsupportedCall),        SITUATION(refusedLaunches),
      SITUATION(staleHandles),           SITUATION(longQueue),
      SITUATION(reuseInStream),          SITUATION(unsupportedInstruction),
      SITUATION(queryOfTheLegacyStream), SITUATION(callInCallbackDuringReset)};
  situations.at(arguments[1])();
}
