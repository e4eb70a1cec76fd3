// nvcc: -lcuda -Wno-deprecated-declarations
// Hidden devices, sharing between processes, green contexts, logs, and calls that are seldom made.
// Deliberate error: bad API calls.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(...) printf("%s -> %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

// Each part has a process of its own, which is forked before any CUDA call.
#define PART(...)                                                                                  \
    if (fork() == 0) {                                                                             \
        printf("== %s\n", #__VA_ARGS__);                                                           \
        alarm(100);                                                                                \
        __VA_ARGS__;                                                                               \
        exit(0);                                                                                   \
    } else if (int status; wait(&status) < 0 || status != 0)                                       \
    printf("%s ended with status %d\n", #__VA_ARGS__, status)

__global__ void add(int *out, int value) {
    atomicAdd(out, value);
}

int *device, number;
void *pointer;
unsigned flags;
cudaStream_t stream;
cudaEvent_t event;

int valueAt(const int *address) {
    int value = -1;
    cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault);
    return value;
}

void setUp() {
    cudaMalloc(&device, 1024);
    cudaMemset(device, 0, 1024);
    cudaStreamCreate(&stream);
}

void visible(const char *list) {
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    number = -1;
    const int status = cudaGetDeviceCount(&number);
    printf("runtime %d, count %d", status, number);
    printf(", cudaFree %d", cudaFree(nullptr));
    printf(", cuInit %d", cuInit(0));
    printf(", cuDeviceGetCount %d\n", cuDeviceGetCount(&number));
}

void deviceFlags() {
    const auto show = [](const char *when) {
        cudaGetDeviceFlags(&flags);
        printf("%s: runtime %u", when, flags);
        cuDevicePrimaryCtxGetState(0, &flags, &number);
        printf(", driver %u, active %d\n", flags, number);
    };
    show("at first");
    cudaFree(nullptr);
    show("in use");
    cudaDeviceReset();
    show("after a reset");
    cudaSetDeviceFlags(cudaDeviceScheduleYield);
    show("set");
    cudaFree(nullptr);
    show("in use");
    cudaDeviceReset();
    show("after a reset");
    cudaFree(nullptr);
    show("in use");
}

struct Handles {
    cudaIpcMemHandle_t memory;
    cudaIpcEventHandle_t event;
};

void importer(int from, int to) {
    Handles handles;
    if (read(from, &handles, sizeof handles) != sizeof handles) return;
    SHOW(cudaIpcOpenMemHandle(&pointer, cudaIpcMemHandle_t{}, cudaIpcMemLazyEnablePeerAccess));
    SHOW(cudaIpcOpenMemHandle(&pointer, handles.memory, 2));
    SHOW(cudaIpcOpenMemHandle((void **)&device, handles.memory, cudaIpcMemLazyEnablePeerAccess));
    SHOW(cudaIpcOpenMemHandle(&pointer, handles.memory, cudaIpcMemLazyEnablePeerAccess));
    SHOW(pointer == device);
    SHOW(cudaIpcOpenEventHandle(&event, cudaIpcEventHandle_t{}));
    SHOW(cudaIpcOpenEventHandle(&event, handles.event));
    SHOW(cudaStreamWaitEvent(nullptr, event));
    SHOW(valueAt(device));
    add<<<1, 1>>>(device, 10);
    SHOW(cudaEventRecord(event));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaIpcGetMemHandle(&handles.memory, device));
    SHOW(cudaIpcCloseMemHandle(device));
    SHOW(valueAt(device));
    SHOW(cudaIpcCloseMemHandle(device));
    SHOW(cudaIpcCloseMemHandle(device));
    SHOW(write(to, "", 1));
}

void sharing() {
    int down[2], up[2];
    if (pipe(down) || pipe(up)) return;
    if (fork() == 0) {
        close(down[1]);
        return importer(down[0], up[1]);
    }
    close(up[1]);
    setUp();
    Handles handles, other;
    cudaMallocManaged(&pointer, 64);
    SHOW(cudaIpcGetMemHandle(&other.memory, pointer));
    cudaMallocHost(&pointer, 64);
    SHOW(cudaIpcGetMemHandle(&other.memory, pointer));
    cudaMallocAsync(&pointer, 64, stream);
    SHOW(cudaIpcGetMemHandle(&other.memory, pointer));
    SHOW(cudaIpcGetMemHandle(&other.memory, &number));
    SHOW(cudaIpcGetMemHandle(&other.memory, device + 4));
    add<<<1, 1>>>(device, 1);
    SHOW(cudaIpcGetMemHandle(&handles.memory, device));
    SHOW(memcmp(&handles.memory, &other.memory, sizeof other.memory) == 0);
    SHOW(cudaIpcOpenMemHandle(&pointer, handles.memory, cudaIpcMemLazyEnablePeerAccess));
    SHOW(cudaIpcCloseMemHandle(device));
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    SHOW(cudaIpcGetEventHandle(&handles.event, event));
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventInterprocess);
    SHOW(cudaIpcGetEventHandle(&handles.event, event));
    cudaEvent_t own;
    SHOW(cudaIpcOpenEventHandle(&own, handles.event));
    add<<<1, 1>>>(device, 2);
    cudaEventRecord(event);
    char done;
    if (write(down[1], &handles, sizeof handles) < 0 || read(up[0], &done, 1) < 0) return;
    wait(nullptr);
    SHOW(cudaEventSynchronize(event));
    SHOW(valueAt(device));
}

void sharedPools() {
    setUp();
    cudaMemPool_t pool, imported;
    int descriptor = -1;
    cudaMemPoolPtrExportData data;
    const auto kDescriptor = cudaMemHandleTypePosixFileDescriptor;
    cudaDeviceGetDefaultMemPool(&pool, 0);
    SHOW(cudaMemPoolExportToShareableHandle(&descriptor, pool, kDescriptor, 0));
    cudaMallocAsync(&pointer, 64, stream);
    SHOW(cudaMemPoolExportPointer(&data, pointer));
    SHOW(cudaMemPoolExportPointer(&data, device));
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, kDescriptor, {cudaMemLocationTypeDevice, 0}};
    SHOW(cudaMemPoolCreate(&pool, &properties));
    SHOW(cudaMemPoolExportToShareableHandle(&descriptor, pool, kDescriptor, 0));
    SHOW(cudaMallocFromPoolAsync(&device, 64, pool, stream));
    cudaMemsetAsync(device, 1, 64, stream);
    cudaStreamSynchronize(stream);
    SHOW(cudaMemPoolExportPointer(&data, device));
    SHOW(cudaMemPoolImportFromShareableHandle(&imported, (void *)(intptr_t)descriptor, kDescriptor, 0));
    SHOW(cudaMallocFromPoolAsync(&pointer, 64, imported, stream));
    SHOW(cudaMemPoolImportPointer(&pointer, pool, &data));
    SHOW(cudaMemPoolImportPointer(&pointer, imported, &data));
    SHOW(valueAt((int *)pointer));
    SHOW(cudaFreeAsync(pointer, stream));
    SHOW(cudaFreeAsync(device, stream));
    SHOW(cudaStreamSynchronize(stream));
}

void greenContexts() {
    setUp();
    CUdevResource all, groups[132], rest, own;
    SHOW(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_INVALID));
    SHOW(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    printf("%u %u %u\n", all.sm.smCount, all.sm.minSmPartitionSize, all.sm.smCoscheduledAlignment);
    for (unsigned use : {0, 1}) {
        for (unsigned least : {0, 3, 20, 132, 133}) {
            unsigned count = 2;
            groups[0].sm = rest.sm = {};
            const int status = cuDevSmResourceSplitByCount(groups, &count, &all, &rest, use, least);
            printf("flags %u, at least %u: status %d, %u of %u, rest %u\n", use, least, status, count,
                   groups[0].sm.smCount, rest.sm.smCount);
        }
    }
    unsigned count = 2;
    SHOW(cuDevSmResourceSplitByCount(groups, &count, &all, &rest, 0, 16));
    SHOW(cuDevSmResourceSplitByCount(nullptr, &count, groups, nullptr, 0, 8));
    CUdevResourceDesc description;
    SHOW(cuDevResourceGenerateDesc(&description, groups, 2));
    CUgreenCtx green, found;
    SHOW(cuGreenCtxCreate(&green, description, 0, 0));
    SHOW(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    SHOW(cuGreenCtxGetDevResource(green, &own, CU_DEV_RESOURCE_TYPE_SM));
    SHOW(own.sm.smCount);
    CUstream inGreen;
    SHOW(cuGreenCtxStreamCreate(&inGreen, green, 0, 0));
    SHOW(cuGreenCtxStreamCreate(&inGreen, green, CU_STREAM_NON_BLOCKING, 0));
    CUcontext primary, converted, context;
    cuCtxGetCurrent(&primary);
    SHOW(cuCtxFromGreenCtx(&converted, green));
    SHOW(converted == primary);
    SHOW(cuStreamGetGreenCtx(inGreen, &found) == 0 && found == green);
    SHOW(cuStreamGetGreenCtx(stream, &found) == 0 && found == nullptr);
    SHOW(cuStreamGetCtx_v2(inGreen, &context, &found) == 0 && found == green);
    SHOW(context == primary);
    SHOW(cuStreamGetCtx(inGreen, &context));
    SHOW(context == converted);
    cudaDeviceSynchronize();
    add<<<1, 1, 0, inGreen>>>(device, 1);
    SHOW(cudaGetLastError());
    cudaEventCreate(&event);
    SHOW(cuGreenCtxRecordEvent(green, event));
    SHOW(cuCtxWaitEvent(primary, event));
    add<<<1, 1, 0, stream>>>(device, 2);
    SHOW(cuCtxRecordEvent(primary, event));
    SHOW(cuGreenCtxWaitEvent(green, event));
    SHOW(cuCtxPushCurrent(converted));
    SHOW(cuCtxGetDevResource(converted, &own, CU_DEV_RESOURCE_TYPE_SM));
    SHOW(own.sm.smCount);
    add<<<1, 1>>>(device, 4);
    SHOW(valueAt(device));
    SHOW(cuCtxPopCurrent(nullptr));
    SHOW(cuStreamDestroy(inGreen));
    SHOW(cuGreenCtxDestroy(green));
    SHOW(cuDeviceGetExecAffinitySupport(&number, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    SHOW(number);
    CUexecAffinityParam affinity = {};
    SHOW(cuCtxGetExecAffinity(&affinity, CU_EXEC_AFFINITY_TYPE_SM_COUNT));
    SHOW(affinity.param.smCount.val);
}

void oldLaunches() {
    setUp();
    CUfunction function;
    cudaGetFuncBySymbol(&function, (void *)add);
    SHOW(cuFuncSetBlockShape(function, 0, 1, 1));
    SHOW(cuFuncSetBlockShape(function, 2048, 1, 1));
    SHOW(cuFuncSetBlockShape(function, 4, 2, 1));
    SHOW(cuFuncSetSharedSize(function, 64));
    SHOW(cuParamSetv(function, 0, &device, sizeof device));
    SHOW(cuParamSeti(function, 8, 1));
    SHOW(cuParamSeti(function, 40000, 1));
    SHOW(cuParamSetSize(function, 40000));
    SHOW(cuParamSetSize(function, 12));
    SHOW(cuLaunch(function));
    SHOW(cuLaunchGrid(function, 2, 3));
    SHOW(cuLaunchGridAsync(function, 2, 1, stream));
    SHOW(cuLaunchGrid(function, 0, 1));
    SHOW(valueAt(device));
    int value = 100;
    void *arguments[] = {&device, &value};
    CUDA_LAUNCH_PARAMS launch = {function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments};
    SHOW(cuLaunchCooperativeKernelMultiDevice(&launch, 1, 0));
    launch.hStream = stream;
    SHOW(cuLaunchCooperativeKernelMultiDevice(&launch, 1, 0));
    SHOW(valueAt(device));
}

void batches() {
    setUp();
    cudaMallocManaged(&pointer, 1 << 16);
    size_t size = 1 << 16, first = 0, second = 1;
    cudaMemLocation where = {cudaMemLocationTypeDevice, 0};
    SHOW(cudaMemPrefetchBatchAsync(&pointer, &size, 1, &where, &first, 1, 0, nullptr));
    SHOW(cudaMemPrefetchBatchAsync(&pointer, &size, 1, &where, &second, 1, 0, stream));
    SHOW(cudaMemPrefetchBatchAsync(&pointer, &size, 0, &where, &first, 1, 0, stream));
    SHOW(cudaMemPrefetchBatchAsync(&pointer, &size, 1, &where, &first, 1, 0, stream));
    SHOW(cudaStreamSynchronize(stream));
    cudaMemRangeGetAttribute(&number, 4, cudaMemRangeAttributeLastPrefetchLocation, pointer, size);
    SHOW(number);
    SHOW(cudaMemDiscardBatchAsync((void **)&device, &second, 1, 0, stream));
    SHOW(cudaMemDiscardBatchAsync(&pointer, &size, 1, 0, nullptr));
    SHOW(cudaMemDiscardBatchAsync(&pointer, &size, 1, 0, stream));
    SHOW(cudaMemDiscardAndPrefetchBatchAsync(&pointer, &size, 1, &where, &first, 1, 0, stream));
    SHOW(cudaStreamSynchronize(stream));
}

void logs() {
    setUp();
    static int calls;
    static char text[25600];
    cudaLogsCallbackHandle handle;
    cudaLogIterator iterator;
    size_t size = sizeof text;
    const auto count = [](void *, cudaLogLevel level, char *, size_t) { calls += level == cudaLogLevelError; };
    SHOW(cudaLogsRegisterCallback(count, nullptr, &handle));
    SHOW(cudaLogsCurrent(&iterator, 0));
    SHOW(cudaLogsDumpToMemory(&iterator, text, &size, 0));
    SHOW(size);
    add<<<1, 2000>>>(device, 1);
    SHOW(calls > 0);
    size = sizeof text;
    SHOW(cudaLogsDumpToMemory(&iterator, text, &size, 0));
    SHOW(size > 0 && size == strlen(text));
    size = 4;
    SHOW(cudaLogsDumpToMemory(nullptr, text, &size, 0));
    SHOW(cudaLogsDumpToFile(nullptr, "/no/such/folder", 0));
    SHOW(cudaLogsUnregisterCallback(handle));
}

void questions() {
    setUp();
    CUdevprop old;
    SHOW(cuDeviceGetProperties(&old, 0));
    printf("%d %d %d %d %d %d %d %d %d\n", old.maxThreadsPerBlock, old.maxThreadsDim[2], old.maxGridSize[1],
           old.sharedMemPerBlock, old.totalConstantMemory, old.SIMDWidth, old.memPitch, old.regsPerBlock,
           old.textureAlign);
    for (int i = 0; i <= CU_ATOMIC_OPERATION_MAX; ++i) {
        const auto operation = (CUatomicOperation)i;
        flags = 0;
        const int status = cuDeviceGetHostAtomicCapabilities(&flags, &operation, 1, 0);
        printf("%d:%u ", status, flags);
    }
    const auto operation = CU_ATOMIC_OPERATION_CAS;
    SHOW(cuDeviceGetP2PAtomicCapabilities(&flags, &operation, 1, 0, 0));
    CUasyncCallbackHandle handle;
    SHOW(cuDeviceRegisterAsyncNotification(0, [](CUasyncNotificationInfo *, void *, CUasyncCallbackHandle) {}, nullptr, &handle));
    SHOW(cuDeviceUnregisterAsyncNotification(0, handle));
    bool capable = false;
    SHOW(cuPointerGetAttribute(&capable, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, (CUdeviceptr)device));
    SHOW(capable);
    CUcontext context, attached;
    SHOW(cuCtxCreate(&context, nullptr, 0, 0));
    SHOW(cuCtxAttach(&attached, 0));
    SHOW(attached == context);
    SHOW(cuCtxDetach(context));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxDetach(context));
    SHOW(cuCtxSynchronize());
}

void hostMappings() {
    setUp();
    const size_t size = 2 << 20;
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    SHOW(cuMemCreate(&memory, size, &properties, 0));
    SHOW(cuMemAddressReserve(&address, size, 0, 0, 0));
    SHOW(cuMemMap(address, size, 0, memory, 0));
    const CUmemAccessDesc access[] = {{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                                      {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
    if (cuMemSetAccess(address, size, access, 2) != 0) return;
    *(int *)address = 5;
    add<<<1, 1>>>((int *)address, 2);
    SHOW(cudaDeviceSynchronize());
    SHOW(*(int *)address);
    SHOW(cuMemUnmap(address, size));
    SHOW(cuMemRelease(memory));
}

int main() {
    setvbuf(stdout, nullptr, _IONBF, 0);
    PART(visible(""));
    PART(visible("-1"));
    PART(visible("1,0"));
    PART(visible("0,7"));
    PART(visible("0,0"));
    PART(visible(" 0 "));
    PART(visible("GPU-nonsense"));
    PART(deviceFlags());
    PART(sharing());
    PART(sharedPools());
    PART(greenContexts());
    PART(oldLaunches());
    PART(batches());
    PART(logs());
    PART(questions());
    PART(hostMappings());
}
