// nvcc: -lcuda
// The corners of copies, waits, limits, contexts and faults, where the manuals are silent or vague.
// Deliberate error: bad API calls and faulting kernels.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        int status_ = (int)(__VA_ARGS__);                                                          \
        if (status_ != 0) {                                                                        \
            printf("%s failed with status %d\n", #__VA_ARGS__, status_);                           \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define SHOW(...) printf("%s -> %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

// Each part has a process of its own, which is forked before any CUDA call.
#define PART(name)                                                                                 \
    if (fork() == 0) {                                                                             \
        printf("== %s\n", #name);                                                                  \
        alarm(20);                                                                                 \
        setUp();                                                                                   \
        name();                                                                                    \
        exit(0);                                                                                   \
    } else if (int status; wait(&status) < 0 || status != 0)                                       \
    printf("%s ended with status %d\n", #name, status)

__global__ void add(int *out, int value) {
    *out += value;
}

int *device, *pinned, *managed, number, host[64];
void *pointer;
size_t size;
cudaStream_t stream, other;
cudaEvent_t event;

void setUp() {
    CHECK(cudaMalloc(&device, 1024));
    CHECK(cudaMemset(device, 0, 1024));
    CHECK(cudaMallocHost(&pinned, 1024));
    CHECK(cudaMallocManaged(&managed, 65536));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaEventCreate(&event));
    add<<<1, 1>>>(device, 0);
    CHECK(cudaDeviceSynchronize());
}

int valueAt(const int *address) {
    int value;
    CHECK(cudaMemcpy(&value, address, 4, cudaMemcpyDefault));
    return value;
}

__managed__ int counter = 5;

void copies() {
    SHOW(cudaMemcpy(device, device + 8, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, device + 8, 16, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(host, device, 16, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, device, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(host, device, 16, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(pinned, device, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(pinned, pinned + 8, 16, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(device, pinned + 255, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 8, host, 8, 16, 1, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 8, host, 8, 16, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(device, 8, 0, 16, 1));
    SHOW(cudaMemcpyPeer(device, 0, device + 8, 1, 4));
    SHOW(cudaMallocManaged(&pointer, 0));
    SHOW(cudaMallocHost(&pointer, 0));
    SHOW(cudaMallocPitch(&pointer, &size, 100, 0));
    SHOW(size);
    SHOW(cudaMallocPitch(&pointer, &size, 513, 2));
    SHOW(size);
    SHOW(cudaHostRegister(pinned, 64, 0));
    SHOW(cudaHostRegister(device, 64, 0));
    SHOW(cudaHostRegister(managed, 64, 0));
    SHOW(cudaHostUnregister(pinned));
    SHOW(cudaHostGetDevicePointer(&pointer, managed, 0));
    SHOW(cudaFreeHost(managed));
    SHOW(cuMemFree((CUdeviceptr)pinned));
    SHOW(cudaFree(&counter));
    SHOW(cudaMemPrefetchAsync(managed, 0, {cudaMemLocationTypeDevice, 0}, 0));
    SHOW(cudaMemPrefetchAsync(managed, 16, {cudaMemLocationTypeDevice, 5}, 0));
    SHOW(cudaMemPrefetchAsync(&counter, 4, {cudaMemLocationTypeDevice, 0}, 0));
    SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
    SHOW(cudaStreamAttachMemAsync(stream, managed + 1, 0, cudaMemAttachSingle));
    SHOW(cudaStreamAttachMemAsync(stream, &counter, 0, cudaMemAttachSingle));
}

void batches() {
    for (int i = 0; i < 64; i++)
        pinned[i] = i;
    cudaMemcpy3DBatchOp box = {};
    box.src.type = box.dst.type = cudaMemcpyOperandTypePointer;
    box.src.op.ptr = {pinned + 1, 16, 3};
    box.dst.op.ptr = {device};
    box.extent = {8, 2, 2};
    box.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    SHOW(cudaMemcpy3DBatchAsync(1, &box, 0, 0));
    SHOW(cudaMemcpy3DBatchAsync(1, &box, 0, stream));
    for (int i : {0, 1, 2, 4, 7})
        SHOW(valueAt(device + i));
}

void advice() {
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    CHECK(cudaMemAdvise(managed, 8192, cudaMemAdviseSetReadMostly, gpu));
    CHECK(cudaMemAdvise(managed + 1024, 8192, cudaMemAdviseSetPreferredLocation, gpu));
    for (size_t bytes : {4096, 8192, 12288})
        for (auto which : {cudaMemRangeAttributeReadMostly, cudaMemRangeAttributePreferredLocation}) {
            CHECK(cudaMemRangeGetAttribute(&number, 4, which, managed + 1024, bytes));
            printf("attribute %d of %zu bytes: %d\n", which, bytes, number);
        }
}

std::atomic<bool> gateOpen;

// Holds up a stream for 0.3 seconds at most.
void gate(cudaStream_t held) {
    CHECK(cudaDeviceSynchronize());
    gateOpen = false;
    CHECK(cudaLaunchHostFunc(
        held,
        [](void *) {
            for (int i = 0; i < 300 && !gateOpen; i++)
                usleep(1000);
            gateOpen = true;
        },
        nullptr));
}

#define WAITS(held, ...)                                                                           \
    gate(held);                                                                                    \
    CHECK(__VA_ARGS__);                                                                            \
    printf("behind %s, %s waits: %d\n", #held, #__VA_ARGS__, (int)gateOpen.exchange(true))

void waits() {
    std::vector<char> large(1 << 20);
    CHECK(cudaMalloc(&pointer, large.size()));
    WAITS(0, cudaMemcpy(device, device + 8, 16, cudaMemcpyDefault));
    WAITS(0, cudaMemcpy(device, host, 16, cudaMemcpyDefault));
    WAITS(0, cudaMemcpy(device, managed, 16, cudaMemcpyDeviceToDevice));
    WAITS(0, cudaMemset(device, 0, 16));
    WAITS(0, cudaMemset(pinned, 0, 16));
    WAITS(0, cudaMemset(managed, 0, 16));
    WAITS(0, cudaMemcpyAsync(device, host, 16, cudaMemcpyDefault));
    WAITS(0, cudaMemcpyAsync(pointer, large.data(), large.size(), cudaMemcpyDefault));
    WAITS(0, cudaMemcpyAsync(host, device, 16, cudaMemcpyDefault));
    WAITS(0, cudaMemcpyAsync(pinned, pinned + 8, 16, cudaMemcpyDefault));
    WAITS(0, cudaMemcpyAsync(managed, host, 16, cudaMemcpyDefault));
    WAITS(stream, cudaStreamSynchronize(0));
    WAITS(0, cudaStreamSynchronize(stream));
    WAITS(stream, cudaFree(pointer));
    WAITS(stream, cudaFree(nullptr));
    WAITS(stream, cudaFreeHost(pinned));
    gate(stream);
    SHOW(cudaStreamQuery(0));
    gateOpen = true;
    gate(0);
    SHOW(cudaStreamQuery(stream));
    CHECK(cudaEventRecord(event, stream));
    float milliseconds;
    SHOW(cudaEventElapsedTime(&milliseconds, event, event));
    SHOW(cudaGetLastError());
    gateOpen = true;
    CHECK(cudaLaunchHostFunc(
        stream,
        [](void *) {
            SHOW(cudaGetDevice(&number));
            SHOW(cudaMalloc(&pointer, 4));
            SHOW(cudaEventQuery(event));
            SHOW(cudaStreamSynchronize(other));
        },
        nullptr));
    CHECK(cudaDeviceSynchronize());
    SHOW(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
    SHOW(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
    SHOW(cudaStreamDestroy(cudaStreamPerThread));
}

void tryLimit(cudaLimit limit, size_t value) {
    cudaError_t status = cudaDeviceSetLimit(limit, value);
    size = 0;
    cudaDeviceGetLimit(&size, limit);
    printf("limit %d set to %zu -> %d, now %zu\n", limit, value, status, size);
}

void limits() {
    for (size_t value : {0, 1000, 20000, 600000})
        tryLimit(cudaLimitStackSize, value);
    CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
    for (cudaLimit limit : {cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize})
        for (size_t value : {1000, 10000001, 16 << 20})
            tryLimit(limit, value);
    tryLimit(cudaLimitDevRuntimeSyncDepth, 4);
    tryLimit(cudaLimitDevRuntimePendingLaunchCount, 100);
    tryLimit(cudaLimitMaxL2FetchGranularity, 32);
    tryLimit(cudaLimitMaxL2FetchGranularity, 256);
    SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 30));
}

__global__ void __cluster_dims__(2, 1, 1) paired() {}

void functions() {
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 0, 0));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 2000, 0));
    SHOW(number);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 96, 60000));
    SHOW(number);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 96, 0));
    SHOW(number);
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 8, 64));
    SHOW(size);
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 1, 64));
    SHOW(size);
    cudaLaunchConfig_t config = {dim3(64), dim3(128)};
    SHOW(cudaOccupancyMaxPotentialClusterSize(&number, add, &config));
    SHOW(number);
    SHOW(cudaOccupancyMaxActiveClusters(&number, add, &config));
    SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
    SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
    cudaFuncAttributes attributes;
    SHOW(cudaFuncGetAttributes(&attributes, paired));
    SHOW(attributes.clusterDimMustBeSet);
    SHOW(attributes.requiredClusterHeight);
    SHOW(cudaFuncGetAttributes(&attributes, (void *)nullptr));
    cudaKernel_t kernel;
    SHOW(cudaGetKernel(&kernel, (const void *)functions));
    SHOW(cudaLaunchKernel((void *)add, 1, 1, nullptr));
    CUfunction function;
    CHECK(cudaGetFuncBySymbol(&function, (void *)add));
    char packed[32] = {};
    *(int **)packed = device;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    for (size_t bytes : {8, 12, 16, 32}) {
        size = bytes;
        SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
    }
}

void contexts() {
    unsigned flags;
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    CHECK(cudaGetDeviceFlags(&flags));
    SHOW(flags);
    SHOW(cudaSetDeviceFlags(3));
    counter = 7;
    CHECK(cudaDeviceReset());
    SHOW(cuCtxSynchronize());
    SHOW(cudaMemset(device, 0, 4));
    SHOW(counter);
    CUcontext primary, own, now;
    CHECK(cuCtxGetCurrent(&primary));
    SHOW(cuCtxDestroy(primary));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&event));
    CHECK(cudaMalloc(&device, 4));
    CHECK(cuCtxCreate(&own, nullptr, 0, 0));
    SHOW(cudaEventRecord(event, 0));
    SHOW(cudaStreamWaitEvent(0, event));
    add<<<1, 1, 0, stream>>>(device, 1);
    SHOW(cudaGetLastError());
    SHOW(cudaMemsetAsync(device, 0, 4, stream));
    SHOW(cudaFree(device));
    CHECK(cudaSetDevice(0));
    CHECK(cuCtxGetCurrent(&now));
    SHOW(now == primary);
    CHECK(cuCtxPushCurrent(own));
    std::thread([&] { CHECK(cuCtxDestroy(own)); }).join();
    SHOW(cuCtxSynchronize());
    SHOW(cudaMalloc(&pointer, 4));
    if (fork() == 0) {
        SHOW(cudaMalloc(&pointer, 4));
        _exit(0);
    }
    wait(nullptr);
}

void faults() {
    add<<<1, 1, 0, stream>>>(nullptr, 1);
    cudaLaunchHostFunc(stream, [](void *) { printf("host function\n"); }, nullptr);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaPeekAtLastError());
    SHOW(cudaSetDevice(0));
    SHOW(cudaGetDevice(&number));
    cudaPointerAttributes attributes;
    SHOW(cudaPointerGetAttributes(&attributes, device));
    SHOW(cudaEventDestroy(event));
    SHOW(cudaStreamDestroy(stream));
    SHOW(cudaFreeHost(pinned));
    SHOW(cudaDeviceReset());
    SHOW(cudaGetLastError());
}

__device__ __noinline__ int descend(volatile int *depth) {
    volatile int next = *depth + 1;
    return next < 0 ? 0 : descend(&next) + next;
}

__global__ void recurse(int *out) {
    *out = descend(out);
}

void overflow() {
    recurse<<<1, 1>>>(device);
    SHOW(cudaDeviceSynchronize());
}

__global__ void spin(volatile int *flag) {
    while (*flag == 0) {
    }
}

// A fault ends the kernels of other streams too.
void faultBesideSpin() {
    spin<<<1, 1, 0, stream>>>(device);
    add<<<1, 1, 0, other>>>(nullptr, 1);
    SHOW(cudaStreamSynchronize(stream));
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    PART(copies);
    PART(batches);
    PART(advice);
    PART(waits);
    PART(limits);
    PART(functions);
    PART(contexts);
    PART(faults);
    PART(overflow);
    PART(faultBesideSpin);
}
