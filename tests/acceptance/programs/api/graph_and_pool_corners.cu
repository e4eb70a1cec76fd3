// nvcc: -lcuda
// The corners of graphs, stream capture, memory pools and virtual memory.
// Deliberate error: bad API calls.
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

cudaGraph_t graph, second;
cudaGraphExec_t executable;
cudaGraphNode_t a, b, c;

cudaGraphNode_t addKernel(cudaGraph_t to, int value, cudaGraphNode_t after = nullptr) {
    void *arguments[] = {&device, &value};
    cudaKernelNodeParams parameters = {(void *)add, dim3(1), dim3(1), 0, arguments};
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, to, &after, after ? 1 : 0, &parameters));
    return node;
}

size_t countNodes(cudaGraph_t of) {
    size_t count;
    CHECK(cudaGraphGetNodes(of, nullptr, &count));
    return count;
}

void structure() {
    SHOW(cudaGraphCreate(&graph, 1));
    SHOW(cudaGraphDestroy(nullptr));
    SHOW(cudaGraphLaunch(nullptr, stream));
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphCreate(&second, 0));
    SHOW(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphLaunch(executable, stream));
    a = addKernel(graph, 1);
    b = addKernel(graph, 2, a);
    cudaGraphNode_t twice[] = {a, a}, list[4] = {a, a, a, a};
    SHOW(cudaGraphAddEmptyNode(&c, graph, twice, 2));
    SHOW(cudaGraphAddEmptyNode(&c, second, &a, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
    SHOW(cudaGraphNodeFindInClone(&c, a, second));
    size = 4;
    SHOW(cudaGraphGetNodes(graph, list, &size));
    SHOW(size);
    SHOW(list[0] == a && list[1] == b && list[2] == nullptr);
    SHOW(cudaGraphAddMemcpyNode1D(&c, graph, nullptr, 0, device, host, 0, cudaMemcpyDefault));
    SHOW(cudaGraphAddMemcpyNode1D(&c, graph, nullptr, 0, device, host, 4, cudaMemcpyDefault));
    cudaMemcpy3DParms copy;
    CHECK(cudaGraphMemcpyNodeGetParams(c, &copy));
    printf("kind %d, pitch %zu, rows %zu, extent %zu %zu %zu\n", copy.kind, copy.srcPtr.pitch,
           copy.srcPtr.ysize, copy.extent.width, copy.extent.height, copy.extent.depth);
    cudaMemsetParams fill = {device, 0, 0x1234, 1, 4, 1};
    SHOW(cudaGraphAddMemsetNode(&c, graph, nullptr, 0, &fill));
    void *arguments[] = {&device, &number};
    cudaKernelNodeParams large = {(void *)add, dim3(1), dim3(2000), 0, arguments};
    SHOW(cudaGraphAddKernelNode(&c, graph, nullptr, 0, &large));
    CHECK(cudaGraphAddChildGraphNode(&c, second, nullptr, 0, graph));
    cudaGraph_t inner;
    CHECK(cudaGraphChildGraphNodeGetGraph(c, &inner));
    SHOW(cudaGraphDestroy(inner));
    SHOW(cudaGraphInstantiateWithFlags(&executable, graph, 0x100));
    CHECK(cudaGraphAddEmptyNode(&c, graph, nullptr, 0));
    CHECK(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphNodeSetEnabled(executable, c, 0));
    SHOW(cudaGraphNodeSetEnabled(executable, addKernel(graph, 1), 0));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(cudaStreamEndCapture(stream, &second));
}

void tryUpdate(const char *label) {
    cudaGraphExecUpdateResultInfo info = {};
    cudaError_t status = cudaGraphExecUpdate(executable, second, &info);
    printf("%s: %d, result %d, names a node %d\n", label, status, info.result, !!info.errorNode);
    CHECK(cudaGraphCreate(&second, 0));
}

void updates() {
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphCreate(&second, 0));
    b = addKernel(graph, 2, a = addKernel(graph, 1));
    CHECK(cudaGraphInstantiate(&executable, graph));
    addKernel(second, 1);
    addKernel(second, 1);
    tryUpdate("an edge is missing");
    a = addKernel(second, 1);
    CHECK(cudaGraphAddEmptyNode(&c, second, &a, 1));
    tryUpdate("another type");
    c = addKernel(second, 20);
    a = addKernel(second, 10);
    CHECK(cudaGraphAddDependencies(second, &a, &c, nullptr, 1));
    tryUpdate("made in another order");
    CHECK(cudaGraphNodeSetEnabled(executable, b, 0));
    addKernel(second, 200, addKernel(second, 100));
    tryUpdate("with a node disabled");
    CHECK(cudaGraphLaunch(executable, stream));
    SHOW(valueAt(device));
}

#define DURING(mode, ...)                                                                          \
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode));                            \
    number = (__VA_ARGS__);                                                                        \
    printf("%s, %s -> %d, then %d\n", #mode, #__VA_ARGS__, number,                                 \
           cudaStreamEndCapture(stream, &graph))

template <class Call>
int elsewhere(Call call) {
    int status;
    std::thread([&] { status = call(); }).join();
    return status;
}

void captures() {
    cudaStream_t free;
    cudaStreamCaptureStatus status;
    cudaEvent_t outside;
    CHECK(cudaStreamCreateWithFlags(&free, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&outside));
    CHECK(cudaEventRecord(outside, free));
    DURING(Global, cudaStreamQuery(stream));
    DURING(Global, cudaStreamSynchronize(free));
    DURING(Global, cudaStreamQuery(free));
    DURING(Global, cudaEventQuery(outside));
    DURING(Global, cudaEventSynchronize(outside));
    DURING(Global, cudaMallocHost(&pointer, 4));
    DURING(Global, cudaMallocAsync(&pointer, 4, free));
    DURING(Global, cudaFree(nullptr));
    DURING(Global, cudaMemsetAsync(device, 0, 4, free));
    DURING(Global, cudaMemcpyAsync(host, device, 4, cudaMemcpyDefault, stream));
    DURING(Global, cudaMemcpy(host, device, 4, cudaMemcpyDefault));
    DURING(Global, cudaStreamIsCapturing(0, &status));
    DURING(Global, cudaStreamWaitEvent(stream, outside));
    DURING(Global, cudaStreamWaitEvent(stream, event));
    DURING(Global, cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void *) {}, 0, 0));
    DURING(Global, cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0, stream));
    DURING(Global, (cudaEventRecord(event, stream), cudaEventQuery(event)));
    DURING(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(0, event)));
    DURING(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(other, event)));
    DURING(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(other, event),
                    cudaStreamEndCapture(other, &second)));
    SHOW(cudaEventQuery(event));
    SHOW(cudaStreamWaitEvent(other, event));
    DURING(Global, elsewhere([] { return cudaMalloc(&pointer, 4); }));
    DURING(ThreadLocal, elsewhere([] { return cudaMalloc(&pointer, 4); }));
    DURING(ThreadLocal, cudaMalloc(&pointer, 4));
    DURING(Relaxed, cudaMalloc(&pointer, 4));
    DURING(Relaxed, cudaFree(pointer));
    DURING(Relaxed, cudaDeviceSynchronize());
    DURING(Global, elsewhere([] { return cudaStreamEndCapture(stream, &second); }));
    DURING(Relaxed, elsewhere([] { return cudaStreamEndCapture(stream, &second); }));
    DURING(Global, cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
    SHOW(countNodes(graph));
    DURING(Global, cudaStreamWaitEvent(stream, outside, cudaEventWaitExternal));
    SHOW(countNodes(graph));
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    SHOW(mode);
    DURING(Global, cudaMalloc(&pointer, 4));
}

void graphMemory() {
    cudaMemAllocNodeParams memory = {};
    memory.poolProps.allocType = cudaMemAllocationTypePinned;
    memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
    memory.bytesize = 64;
    cudaGraphExec_t again;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddMemAllocNode(&a, graph, nullptr, 0, &memory));
    cudaMemsetParams fill = {memory.dptr, 0, 7, 4, 1, 1};
    CHECK(cudaGraphAddMemsetNode(&b, graph, &a, 1, &fill));
    SHOW(cudaGraphAddMemFreeNode(&c, graph, &b, 1, device));
    SHOW(cudaGraphClone(&second, graph));
    SHOW(cudaGraphDestroyNode(b));
    CHECK(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphInstantiate(&again, graph));
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(valueAt((int *)memory.dptr));
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(cudaFreeAsync(memory.dptr, stream));
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(cudaFree(memory.dptr));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph,
                                        cudaGraphInstantiateFlagAutoFreeOnLaunch));
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphCreate(&second, 0));
    SHOW(cudaGraphAddMemFreeNode(&c, second, nullptr, 0, memory.dptr));
    SHOW(cudaGraphAddMemFreeNode(&b, second, &c, 1, memory.dptr));
    CHECK(cudaGraphInstantiate(&again, second));
    SHOW(cudaGraphLaunch(again, stream));
    SHOW(cudaGraphLaunch(again, stream));
    SHOW(cudaStreamSynchronize(stream));
    DURING(Global, cudaFreeAsync(device, stream));
}

void conditionals() {
    cudaGraphConditionalHandle handle, unused;
    cudaGraphNodeParams parameters = {};
    parameters.type = cudaGraphNodeTypeConditional;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault));
    parameters.conditional = {handle, cudaGraphCondTypeWhile, 2};
    SHOW(cudaGraphAddNode(&a, graph, nullptr, nullptr, 0, &parameters));
    parameters.conditional = {handle, cudaGraphCondTypeIf, 1};
    SHOW(cudaGraphAddNode(&a, graph, nullptr, nullptr, 0, &parameters));
    cudaGraph_t body = parameters.conditional.phGraph_out[0];
    SHOW(cudaGraphAddNode(&b, graph, nullptr, nullptr, 0, &parameters));
    addKernel(body, 3);
    SHOW(cudaGraphClone(&second, graph));
    SHOW(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(valueAt(device));
    CHECK(cudaGraphExecDestroy(executable));
    SHOW(cudaGraphAddEventRecordNode(&b, body, nullptr, 0, event));
    SHOW(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphCreate(&second, 0));
    CHECK(cudaGraphConditionalHandleCreate(&unused, second));
    SHOW(cudaGraphInstantiate(&executable, second));
}

void pools() {
    cudaMemPool_t standard, pool;
    CHECK(cudaDeviceGetDefaultMemPool(&standard, 0));
    SHOW(cudaMemPoolDestroy(standard));
    SHOW(cudaMallocAsync(&pointer, 0, stream));
    SHOW(pointer == nullptr);
    SHOW(cudaFreeAsync(nullptr, stream));
    SHOW(cudaFreeAsync(pinned, stream));
    SHOW(cudaFreeAsync(managed, stream));
    SHOW(cudaMallocAsync(&pointer, 1ull << 50, stream));
    CHECK(cudaMallocAsync(&pointer, 100, stream));
    uint64_t value;
    CHECK(cudaMemPoolGetAttribute(standard, cudaMemPoolAttrUsedMemCurrent, &value));
    SHOW(value);
    CHECK(cudaMemPoolGetAttribute(standard, cudaMemPoolAttrReservedMemCurrent, &value));
    SHOW(value);
    SHOW(cudaMemPoolSetAttribute(standard, cudaMemPoolAttrUsedMemHigh, &value));
    SHOW(cudaMemPoolSetAttribute(standard, cudaMemPoolAttrUsedMemCurrent, &value));
    SHOW(cudaFreeAsync(pointer, stream));
    SHOW(cudaFreeAsync(pointer, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemPoolGetAttribute(standard, cudaMemPoolAttrReservedMemCurrent, &value));
    SHOW(value);
    cudaMemPoolProps properties = {};
    SHOW(cudaMemPoolCreate(&pool, &properties));
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, 3};
    SHOW(cudaMemPoolCreate(&pool, &properties));
    properties.location.id = 0;
    properties.maxSize = 64 << 20;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    SHOW(cudaMallocFromPoolAsync(&pointer, 65 << 20, pool, stream));
    cudaMemAccessDesc none = {properties.location, cudaMemAccessFlagsProtNone};
    SHOW(cudaMemPoolSetAccess(pool, &none, 1));
    CHECK(cudaMallocFromPoolAsync(&pointer, 64, pool, stream));
    SHOW(cudaMemPoolDestroy(pool));
    SHOW(cudaFreeAsync(pointer, stream));
}

void mappings() {
    CUmemAllocationProp properties = {
        CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READ};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr base, start;
    size_t page;
    CHECK(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    SHOW(page);
    SHOW(cuMemCreate(&handle, 4096, &properties, 0));
    SHOW(cuMemAddressReserve(&base, 4096, 0, 0, 0));
    CHECK(cuMemCreate(&handle, 2 * page, &properties, 0));
    CHECK(cuMemAddressReserve(&base, 4 * page, 0, 0, 0));
    SHOW(cuMemMap(base, page, page, handle, 0));
    SHOW(cuMemMap(base, 3 * page, 0, handle, 0));
    SHOW(cuMemMap(base, 2 * page, 0, handle, 0));
    SHOW(cuMemMap(base + page, 2 * page, 0, handle, 0));
    SHOW(cuMemcpyDtoH(host, base, 4));
    SHOW(cuMemSetAccess(base, page, &access, 1));
    SHOW(cuMemSetAccess(base, 3 * page, &access, 1));
    SHOW(cuMemSetAccess(base, 2 * page, &access, 1));
    SHOW(cuMemcpyDtoH(host, base, 4));
    SHOW(cuMemcpyHtoD(base, host, 4));
    SHOW(cuMemGetAddressRange(&start, &size, base + page));
    SHOW(size / page);
    SHOW(cuMemFree(base));
    SHOW(cuMemUnmap(base, page));
    SHOW(cuMemUnmap(base + 2 * page, page));
    SHOW(cuMemAddressFree(base, 4 * page));
    add<<<1, 1>>>((int *)base, 1);
    SHOW(cudaDeviceSynchronize());
}

void userObjects() {
    static std::atomic<int> destroyed;
    auto settled = [] { return cudaDeviceSynchronize(), usleep(100000), destroyed.load(); };
    cudaUserObject_t object;
    CHECK(cudaUserObjectCreate(&object, nullptr, [](void *) { destroyed++; }, 2,
                               cudaUserObjectNoDestructorSync));
    CHECK(cudaGraphCreate(&graph, 0));
    addKernel(graph, 1);
    CHECK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    CHECK(cudaUserObjectRelease(object));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphLaunch(executable, stream));
    SHOW(settled());
    CHECK(cudaGraphExecDestroy(executable));
    SHOW(settled());
}

// One piece of memory, exported and imported again, beside itself.
void sharing() {
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                      {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handles[2];
    CUdeviceptr base;
    const size_t page = 2 << 20;
    int descriptor;
    CHECK(cuMemCreate(&handles[0], page, &properties, 0));
    CHECK(cuMemExportToShareableHandle(&descriptor, handles[0], properties.requestedHandleTypes, 0));
    CHECK(cuMemImportFromShareableHandle(&handles[1], (void *)(intptr_t)descriptor,
                                         properties.requestedHandleTypes));
    CHECK(cuMemAddressReserve(&base, 2 * page, 0, 0, 0));
    for (int i = 0; i < 2; i++)
        CHECK(cuMemMap(base + i * page, page, 0, handles[i], 0));
    CHECK(cuMemSetAccess(base, 2 * page, &access, 1));
    CHECK(cuMemsetD32(base + page - 4, 9, 2));
    SHOW(valueAt((int *)base));
    SHOW(valueAt((int *)(base + 2 * page - 4)));
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    PART(structure);
    PART(updates);
    PART(userObjects);
    PART(captures);
    PART(graphMemory);
    PART(conditionals);
    PART(pools);
    PART(mappings);
    PART(sharing);
}
