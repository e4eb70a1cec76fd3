// nvcc: -g -lineinfo -lcuda
// Does what its first argument names; with a second, it does that correctly. The tests find lines
// by their "@" comments.
#include <cuda.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>

constexpr int kCount = 256, kBytes = kCount * sizeof(int);

bool fixed;
int *data, *other, *pinned, *managed;
cudaStream_t one, two;
cudaEvent_t event;
__device__ int total;

__global__ void put(int* out, int stride = 1) {
  out[threadIdx.x * stride] = 1;  // @put.
}
__global__ void putBytes(char* out) {
  out[2 * threadIdx.x] = 1;  // @putBytes.
}
__global__ void get(const int* in, int* out) {
  const int value = in[threadIdx.x];  // @get.
  out[threadIdx.x] = value + 1;
}
__global__ void putFields(int2* out) {
  out[threadIdx.x].x = 1;
  __syncthreads();
  out[threadIdx.x].y = 2;  // @field.
}
__global__ void count(int* sum) {
  atomicAdd(sum, 1);  // @count.
}
__global__ void countInVariable() {
  atomicAdd(&total, 1);  // @variable.
}
__global__ void publish(int* out, volatile int* flag) {
  out[0] = 7;
  __threadfence_system();
  *flag = 1;
}
__global__ void await(const volatile int* flag, const int* in, int* out) {
  while (*flag == 0) {
  }
  __threadfence_system();
  out[0] = in[0];
}
__global__ void locked(int* lock, int* sum) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *sum += 1;
  __threadfence();
  atomicExch(lock, 0);
}
__global__ void nothing(int*) {}

void expect(bool condition) {
  if (!condition) puts("wrong");
}

void orderIfFixed() {
  cudaEventRecord(event, one);
  if (fixed) cudaStreamWaitEvent(two, event);
}

void waitIfFixed() {
  if (fixed) cudaStreamSynchronize(one);
}

template <class Body>
void runCaptured(Body body) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
  body();
  cudaStreamEndCapture(one, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 20; ++i) cudaGraphLaunch(executable, one);
  cudaStreamSynchronize(one);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

std::map<std::string, void (*)()> modes;
#define MODE(name)                                 \
  void name();                                     \
  const bool name##Listed = (modes[#name] = name); \
  void name()

// Between streams.

MODE(kernels) {
  put<<<1, kCount, 0, one>>>(data);
  orderIfFixed();
  usleep(20000);
  get<<<1, kCount, 0, two>>>(data, other);
}

MODE(halves) {
  put<<<1, kCount / 2 + !fixed, 0, one>>>(data);
  put<<<1, kCount / 2, 0, two>>>(data + kCount / 2);
}

MODE(interleaved) {
  putBytes<<<1, kCount, 0, one>>>((char*)data);
  putBytes<<<1, kCount, 0, two>>>((char*)data + (fixed ? 1 : 2));
}

MODE(fields) {
  putFields<<<1, 32, 0, one>>>((int2*)data);
  orderIfFixed();
  put<<<1, 32, 0, two>>>(data + 1, 2);
}

MODE(atomics) {
  cudaMemsetAsync(data, 0, 4, one);  // @clear.
  orderIfFixed();
  count<<<4, 32, 0, one>>>(data);
  count<<<4, 32, 0, two>>>(data);
}

MODE(pitched) {
  cudaMemset2DAsync(data, 64, 0, 32, 16, one);                                         // @columns.
  cudaMemcpy2DAsync(data + 7 + fixed, 64, other, 32, 32, 16, cudaMemcpyDefault, two);  // @rows.
}

MODE(symbol) {
  int result;
  countInVariable<<<1, 32, 0, one>>>();
  waitIfFixed();
  cudaMemcpyFromSymbol(&result, total, 4);  // @symbol.
}

MODE(recordedAgain) {
  put<<<1, kCount, 0, one>>>(data);
  cudaEventRecord(event, one);
  if (!fixed) cudaEventRecord(event, 0);
  cudaStreamWaitEvent(two, event);
  get<<<1, kCount, 0, two>>>(data, other);
}

MODE(shortStreams) {
  for (int i = 0; i < 300; ++i) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    put<<<1, 1, 0, stream>>>(data + i % 2);
    cudaStreamDestroy(stream);
    if (fixed) cudaMemsetAsync(other, 0, 4);
  }
}

MODE(captured) {
  runCaptured([] {
    cudaEventRecord(event, one);
    cudaStreamWaitEvent(two, event);
    cudaMemsetAsync(data, 0, kBytes, one);  // @node.
    orderIfFixed();
    get<<<1, kCount, 0, two>>>(data, other);
    cudaEventRecord(event, two);
    cudaStreamWaitEvent(one, event);
  });
}

MODE(driver) {
  cuMemsetD32Async((CUdeviceptr)data, 1, kCount, one);  // @driverFill.
  while (fixed && cuStreamQuery(one) == CUDA_ERROR_NOT_READY) {
  }
  cuMemcpyDtoDAsync((CUdeviceptr)other, (CUdeviceptr)data, kBytes, two);  // @driverCopy.
}

MODE(threads) {
  std::thread([] {
    put<<<1, kCount, 0, cudaStreamPerThread>>>(data);
    if (fixed) cudaStreamSynchronize(cudaStreamPerThread);
  }).join();
  get<<<1, kCount, 0, cudaStreamPerThread>>>(data, other);
}

MODE(streamFlag) {
  if (fixed) cuStreamWaitValue32(two, (CUdeviceptr)&other[kCount - 1], 1, 0);
  get<<<1, 32, 0, two>>>(data, other);
  put<<<1, 32, 0, one>>>(data);
  cuStreamWriteValue32(one, (CUdeviceptr)&other[kCount - 1], 1, 0);
}

// On an H100, the first four calls do not wait for the stream, and the others do.
MODE(implicitWaits) {
  static char pageable[4];
  static void *device, *host;
  cudaMalloc(&device, 4);
  void (*const calls[])() = {
      [] { cudaMallocHost(&host, 4); },
      [] { cudaFree(nullptr); },
      [] { cudaStreamSynchronize(0); },
      [] { cudaMemcpyAsync(device, pageable, 4, cudaMemcpyDefault, one); },
      [] { cudaMemcpyAsync(pageable, device, 4, cudaMemcpyDefault, one); },
      [] { cudaFreeHost(host); },
      [] { cudaFree(device); },
  };
  for (int i = 0; i < 7; ++i) {
    if (i >= 4 || !fixed) put<<<1, 32, 0, one>>>(data);
    calls[i]();
    get<<<1, 32, 0, two>>>(data, other);
    cudaDeviceSynchronize();
  }
}

// Between the host and a stream.

MODE(hostRead) {
  put<<<1, kCount / 2, 0, one>>>(managed + kCount / 2);
  int sum = 0;
  for (int i = 0; i < (fixed ? kCount / 2 : kCount); ++i) sum += managed[i];  // @hostRead.
}

MODE(hostWrite) {
  cudaMemcpyAsync(data, pinned, kBytes, cudaMemcpyDefault, one);  // @upload.
  expect(pinned[0] == 0);
  waitIfFixed();
  memset(pinned, fixed, kBytes - fixed);  // @hostWrite.
}

MODE(hostSleeps) {
  put<<<1, kCount, 0, one>>>(managed);
  waitIfFixed();
  usleep(20000);
  managed[kCount - 1] += 1;  // @hostSleeps.
}

MODE(systemCall) {
  const int sink = open("/dev/null", O_WRONLY), zeros = open("/dev/zero", O_RDONLY);
  int ends[2];
  expect(pipe(ends) == 0);
  cudaMemcpyAsync(pinned, data, kBytes / 2, cudaMemcpyDefault, one);  // @download.
  waitIfFixed();
  expect(read(zeros, pinned + kCount / 2, kBytes / 2) == kBytes / 2);
  expect(write(ends[1], pinned, kBytes) == kBytes);  // @systemCall.
  expect(write(sink, pinned + kCount / 2, 4) == 4 && read(-1, pinned, 4) == -1 && errno == EBADF);
}

MODE(idleThread) {
  static sem_t done;
  static std::atomic<int> id;
  sem_init(&done, 0, 0);
  std::thread idle([] {
    id = gettid();
    sem_wait(&done);
  });
  for (char call[4] = {}; std::string(call) != "202"; usleep(1000)) {
    const int file = open(("/proc/self/task/" + std::to_string(id) + "/syscall").c_str(), O_RDONLY);
    read(file, call, 3);
    close(file);
  }
  put<<<1, kCount, 0, one>>>(managed);
  waitIfFixed();
  managed[3] = 0;  // @idleThread.
  sem_post(&done);
  idle.join();
}

// Stream-ordered memory.

MODE(freedEarly) {
  int* buffer;
  cudaMallocAsync(&buffer, kBytes, one);
  cudaStreamSynchronize(one);
  put<<<1, kCount, 0, two>>>(buffer);
  usleep(200000);
  cudaFreeAsync(buffer, fixed ? two : one);  // @freedEarly.
}

MODE(usedEarly) {
  int* buffer;
  cudaMallocAsync(&buffer, kBytes, one);  // @usedEarly.
  orderIfFixed();
  put<<<1, kCount, 0, two>>>(buffer);
  cudaFreeAsync(buffer, two);
}

MODE(freeNode) {
  runCaptured([] {
    int* buffer;
    cudaMallocAsync(&buffer, kBytes, one);
    if (fixed) put<<<1, kCount, 0, one>>>(buffer);
    cudaFreeAsync(buffer, one);  // @freeNode.
    if (!fixed) put<<<1, kCount, 0, one>>>(buffer);
  });
}

// Correct programs, whose order the checker cannot see directly.

MODE(kernelsTalk) {
  await<<<1, 1, 0, two>>>(data + 1, data, other);
  get<<<1, 1, 0, two>>>(data + 2, other + 1);
  put<<<1, 1, 0, one>>>(data + 2);
  publish<<<1, 1, 0, one>>>(data, data + 1);
}

MODE(kernelsLock) {
  for (int i = 0; i < 8; ++i) locked<<<4, 1, 0, i % 2 ? one : two>>>(data, data + 1);
}

MODE(copySetsFlag) {
  await<<<1, 1, 0, two>>>(data + 1, data, other);
  cudaMemsetAsync(data, 1, 4, one);
  cudaMemsetAsync(data + 1, 1, 4, one);
}

MODE(kernelTellsHost) {
  put<<<1, 32, 0, one>>>(data);
  publish<<<1, 1, 0, one>>>(managed, pinned);
  while (*(volatile int*)pinned == 0) usleep(100);
  expect(managed[0] == 7);
  get<<<1, 32, 0, two>>>(data, other);
}

MODE(hostTellsKernel) {
  await<<<1, 1, 0, one>>>(pinned, managed, other);
  cudaMemcpyAsync(data, managed + 1, 4, cudaMemcpyDefault, one);
  managed[0] = managed[1] = 5;
  *(volatile int*)pinned = 1;
}

MODE(hostFunctions) {
  static sem_t filled, arrived;
  sem_init(&filled, 0, 0);
  sem_init(&arrived, 0, 0);
  cudaLaunchHostFunc(one, [](void*) { sem_wait(&filled); }, nullptr);
  cudaMemcpyAsync(data, pinned, kBytes, cudaMemcpyDefault, one);
  cudaMemcpyAsync(managed, data, kBytes, cudaMemcpyDefault, one);
  cudaLaunchHostFunc(one, [](void*) { managed[1] = sem_post(&arrived); }, nullptr);
  pinned[0] = 3;
  sem_post(&filled);
  sem_wait(&arrived);
  expect(managed[0] == 3);
  put<<<1, 1, 0, two>>>(data);
}

MODE(otherThreadWaits) {
  put<<<1, kCount, 0, one>>>(managed);
  std::thread([] { cudaStreamSynchronize(one); }).join();
  expect(managed[0] == 1);
  get<<<1, kCount, 0, two>>>(managed, other);
}

MODE(otherThreadReads) {
  static int ends[2];
  expect(pipe(ends) == 0);
  std::thread reader([] { expect(read(ends[0], pinned + 8, 4) == 4); });
  cudaMemcpyAsync(data, pinned, 4, cudaMemcpyDefault, one);
  expect(write(ends[1], "abcd", 4) == 4);
  reader.join();
}

MODE(ownSignals) {
  static char* const page =
      (char*)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static volatile int faults, alarms;
  struct sigaction action{};
  sigfillset(&action.sa_mask);
  action.sa_handler = [](int) { pinned[9] = alarms = alarms + (getppid() != 0); };
  sigaction(SIGALRM, &action, nullptr);
  action.sa_handler = [](int) { faults = faults + 1 + mprotect(page, 4096, PROT_WRITE); };
  for (int round = 1; round <= 3; ++round) {
    mprotect(page, 4096, PROT_NONE);
    cudaMemcpyAsync(data, pinned, 4, cudaMemcpyDefault, one);
    if (round == 1) sigaction(SIGSEGV, &action, nullptr);
    pinned[8] = round;
    *(volatile char*)page = 1;
    cudaMemcpyAsync(data, pinned, 4, cudaMemcpyDefault, one);
    ualarm(2000, 0);
    while (alarms < round) {
    }
    expect(faults == round);
  }
  struct sigaction now;
  cudaMemcpyAsync(data, pinned, 4, cudaMemcpyDefault, one);
  sigaction(SIGSEGV, nullptr, &now);
  expect(now.sa_handler == action.sa_handler);
  cudaMemcpyAsync(data, pinned, 4, cudaMemcpyDefault, one);
  expect(system("exit 3") == 3 << 8);
}

// The host's other mistakes.

MODE(devicePointer) {
  if (fixed) return;
  data[5] = 1;  // @devicePointer.
}

MODE(leak) {
  for (int i = 0; i < 3; ++i) {
    CUdeviceptr buffer;
    cuMemAlloc(&buffer, 100);  // @leak.
    if (fixed) cuMemFree(buffer);
  }
}

MODE(leakInContext) {
  CUcontext context;
  void* buffer;
  cuCtxCreate(&context, nullptr, 0, 0);
  cudaMallocHost(&buffer, 100);  // @leakInContext.
  if (fixed) cudaFreeHost(buffer);
  cuCtxDestroy(context);
}

__global__ void useHeap(void** out, bool frees) {
  *out = malloc(24);  // @leakInKernel.
  if (frees) free(*out);
}
MODE(leakInKernel) { useHeap<<<1, 1>>>((void**)data, fixed); }

// compute-sanitizer counts all five.
MODE(reset) {
  static char registered[100];
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  void* buffer;
  for (int* own : {data, other, managed}) cudaFree(own);
  cudaMallocArray(&array, &format, 33);
  cudaHostRegister(registered, sizeof registered, 0);
  cudaMalloc(&buffer, 100);
  cudaMallocAsync(&buffer, 100, one);
  cudaDeviceReset();
  exit(0);
}

void* late;
[[gnu::destructor]] void freeLate() {
  if (late != nullptr && fixed) cudaFree(late);
}
MODE(freedLate) {
  cudaMalloc(&late, 100);  // @freedLate.
}

MODE(failedCall) {
  cudaEventQuery(event);
  cudaSetDevice(fixed ? 0 : 99);  // @failedCall.
}

MODE(failedDriverCall) {
  cuStreamSynchronize(fixed ? one : (CUstream)data);  // @failedDriverCall.
}

MODE(overlap) {
  cudaMemcpy2D(data + 7 + fixed, 64, data, 64, 32, 16, cudaMemcpyDefault);  // @overlap.
}

MODE(refusedLaunch) {
  nothing<<<1, 2000>>>(data);  // @refusedLaunch.
  cudaDeviceSynchronize();
  if (fixed) cudaGetLastError();
}

int main(int count, char** arguments) {
  fixed = count > 2;
  cudaMalloc(&data, kBytes);  // @data.
  cudaMalloc(&other, kBytes);
  cudaMallocHost(&pinned, kBytes);
  cudaMallocManaged(&managed, kBytes);
  cudaMemset(data, 0, kBytes);
  cudaMemset(other, 0, kBytes);
  memset(pinned, 0, kBytes);
  memset(managed, 0, kBytes);
  cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&two, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  cudaDeviceSynchronize();

  modes.at(arguments[1])();

  cudaDeviceSynchronize();
  for (int* buffer : {data, other, managed}) cudaFree(buffer);
  cudaFreeHost(pinned);
  puts("done");
}
