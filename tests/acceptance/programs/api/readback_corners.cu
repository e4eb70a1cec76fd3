// nvcc: -lcuda
// What calls give back and what they leave behind, where the manuals are silent or vague.
// Deliberate error: bad API calls.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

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

__device__ int symbol[4];

int *device, *pinned, *managed, number, host[256];
void *pointer;
size_t size;
cudaStream_t stream, other;
cudaEvent_t event;
cudaArray_t array;
cudaGraph_t graph, second;
cudaGraphExec_t executable;
cudaGraphNode_t a, b, c;
cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;

void setUp() {
    CHECK(cudaMalloc(&device, 1024));
    CHECK(cudaMemset(device, 0, 1024));
    CHECK(cudaMallocHost(&pinned, 1024));
    CHECK(cudaMallocManaged(&managed, 1024));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaEventCreate(&event));
    const cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
    CHECK(cudaMalloc3DArray(&array, &ints, {8, 4, 3}));
    CHECK(cudaGraphCreate(&graph, 0));
    add<<<1, 1>>>(device, 0);
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < 256; i++)
        host[i] = pinned[i] = i;
}

int valueAt(const void *address) {
    int value = -1;
    cudaMemcpy(&value, address, 4, cudaMemcpyDefault);
    return value;
}

cudaGraphNode_t firstNode(cudaGraph_t of) {
    cudaGraphNode_t node = nullptr;
    size_t count = 1;
    CHECK(cudaGraphGetNodes(of, &node, &count));
    return node;
}

// The node that the call becomes in a capture.
#define CAPTURED(...)                                                                              \
    (printf("captured %s\n", #__VA_ARGS__), [&] {                                                  \
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));                        \
        CHECK(__VA_ARGS__);                                                                        \
        CHECK(cudaStreamEndCapture(stream, &second));                                              \
        return firstNode(second);                                                                  \
    }())

#define IN_CAPTURE(...)                                                                            \
    CHECK(cudaStreamBeginCapture(stream, mode));                                                   \
    printf("in a capture, %s -> %d", #__VA_ARGS__, (int)(__VA_ARGS__));                            \
    printf(", then %d\n", cudaStreamEndCapture(stream, &second))

void showSide(const char *name, cudaArray_t of, cudaPos at, cudaPitchedPtr linear) {
    const char *const where = of == array            ? "array"
                              : of                   ? "another array"
                              : linear.ptr == device ? "device"
                              : linear.ptr == pinned ? "pinned"
                                                     : "elsewhere";
    printf("  %s %s at %zu %zu %zu, pitch %zu, size %zu %zu\n", name, where, at.x, at.y, at.z,
           linear.pitch, linear.xsize, linear.ysize);
}

void showCopy(cudaGraphNode_t node) {
    cudaMemcpy3DParms p = {};
    CHECK(cudaGraphMemcpyNodeGetParams(node, &p));
    showSide("from", p.srcArray, p.srcPos, p.srcPtr);
    showSide("to", p.dstArray, p.dstPos, p.dstPtr);
    printf("  kind %d, extent %zu %zu %zu\n", p.kind, p.extent.width, p.extent.height,
           p.extent.depth);
    CUDA_MEMCPY3D d = {};
    CHECK(cuGraphMemcpyNodeGetParams(node, &d));
    printf("  for the driver: types %d %d, x %zu %zu, pitch %zu %zu, rows %zu %zu, width %zu\n",
           d.srcMemoryType, d.dstMemoryType, d.srcXInBytes, d.dstXInBytes, d.srcPitch, d.dstPitch,
           d.srcHeight, d.dstHeight, d.WidthInBytes);
}

cudaMemcpy3DParms intoArray() {
    cudaMemcpy3DParms p = {};
    p.srcPtr = {pinned, 64, 48, 4};
    p.srcPos = {4, 1, 0};
    p.dstArray = array;
    p.dstPos = {2, 1, 1};
    p.extent = {3, 2, 2};
    p.kind = cudaMemcpyHostToDevice;
    return p;
}

void arrayCopies() {
    cudaMemcpy3DParms in = intoArray(), out = {};
    SHOW(cudaMemcpy3D(&in));
    out.srcArray = array;
    out.srcPos = in.dstPos;
    out.dstPtr = {device, 64, 64, 4};
    out.extent = in.extent;
    out.kind = cudaMemcpyDefault;
    SHOW(cudaMemcpy3D(&out));
    SHOW(valueAt(device));
    SHOW(cudaGraphAddMemcpyNode(&a, graph, nullptr, 0, &in));
    showCopy(a);
    out.dstPos = {4, 0, 0};
    SHOW(cudaGraphAddMemcpyNode(&b, graph, nullptr, 0, &out));
    showCopy(b);
    showCopy(CAPTURED(cudaMemcpy3DAsync(&in, stream)));
    showCopy(CAPTURED(cudaMemcpy3DAsync(&out, stream)));
    showCopy(CAPTURED(
        cudaMemcpy2DToArrayAsync(array, 8, 1, pinned, 64, 12, 2, cudaMemcpyHostToDevice, stream)));
    showCopy(CAPTURED(cudaMemcpy2DFromArrayAsync(device, 64, array, 8, 1, 12, 2,
                                                 cudaMemcpyDeviceToDevice, stream)));
    in.srcPos = {};
    in.srcPtr.pitch = 8;
    SHOW(cudaMemcpy3D(&in));
    in = intoArray();
    in.kind = cudaMemcpyHostToHost;
    SHOW(cudaMemcpy3D(&in));
    in.kind = cudaMemcpyDeviceToHost;
    in.srcPtr.ptr = device;
    SHOW(cudaMemcpy3D(&in));
    SHOW(cudaMemcpy2DToArray(array, 2, 0, pinned, 64, 4, 1, cudaMemcpyDefault));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, pinned, 64, 6, 1, cudaMemcpyDefault));
}

void linearCopies() {
    showCopy(CAPTURED(cudaMemcpyAsync(device, pinned, 12, cudaMemcpyHostToDevice, stream)));
    showCopy(CAPTURED(cudaMemcpyAsync(device, pinned, 12, cudaMemcpyDefault, stream)));
    showCopy(CAPTURED(cudaMemcpy2DAsync(device, 32, pinned, 64, 12, 2, cudaMemcpyDefault, stream)));
    cudaMemcpy3DParms p = intoArray();
    p.dstArray = nullptr;
    p.dstPtr = {device, 32, 24, 4};
    showCopy(CAPTURED(cudaMemcpy3DAsync(&p, stream)));
    SHOW(cudaGraphAddMemcpyNode(&a, graph, nullptr, 0, &p));
    showCopy(a);
    CUDA_MEMCPY3D d = {};
    d.srcMemoryType = CU_MEMORYTYPE_HOST;
    d.srcHost = pinned;
    d.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    d.dstDevice = (CUdeviceptr)device;
    d.WidthInBytes = 8;
    d.Height = 2;
    d.Depth = 1;
    SHOW(cuMemcpy3D(&d));
    SHOW(valueAt(device + 3));
    d.Depth = 2;
    d.srcPitch = d.dstPitch = 8;
    SHOW(cuMemcpy3D(&d));
    SHOW(valueAt(device + 7));
    CUDA_MEMCPY2D plane = {0, 0, CU_MEMORYTYPE_HOST, pinned + 8};
    plane.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    plane.dstDevice = (CUdeviceptr)device;
    plane.WidthInBytes = 8;
    plane.Height = 2;
    SHOW(cuMemcpy2D(&plane));
    SHOW(valueAt(device + 3));
    SHOW(cudaMemcpy2D(device, 1ull << 32, pinned, 64, 4, 1, cudaMemcpyDefault));
    SHOW(cudaMemcpyToSymbol(symbol, host, 0, 64));
    SHOW(cudaMemcpyToSymbol(host, host, 0));
    SHOW(cudaMemcpyFromSymbol(host, symbol, 0, 64));
    SHOW(cudaMemcpy(device, host, 0, cudaMemcpyKind(9)));
}

void showFill(cudaGraphNode_t node) {
    cudaMemsetParams p = {};
    const int status = cudaGraphMemsetNodeGetParams(node, &p);
    printf("  status %d, pitch %zu, value %x, element %u, size %zu %zu\n", status, p.pitch, p.value,
           p.elementSize, p.width, p.height);
}

void fills() {
    showFill(CAPTURED(cudaMemsetAsync(device, -2, 64, stream)));
    showFill(CAPTURED(cudaMemset2DAsync(device, 32, 0x1ff, 12, 2, stream)));
    showFill(CAPTURED(cuMemsetD16Async((CUdeviceptr)device, 7, 6, stream)));
    cudaMemsetParams p = {device, 0, 0x1234, 1, 8, 1};
    SHOW(cudaGraphAddMemsetNode(&a, graph, nullptr, 0, &p));
    p = {device, 32, 5, 4, 2, 2};
    SHOW(cudaGraphAddMemsetNode(&b, graph, nullptr, 0, &p));
    p = {device, 0, 5, 4, 2, 1};
    SHOW(cudaGraphAddMemsetNode(&c, graph, &b, 1, &p));
    CHECK(cudaGraphInstantiate(&executable, graph));
    p = {device, 32, 6, 4, 2, 2};
    SHOW(cudaGraphExecMemsetNodeSetParams(executable, b, &p));
    SHOW(cudaGraphExecMemsetNodeSetParams(executable, c, &p));
    p.height = 3;
    SHOW(cudaGraphExecMemsetNodeSetParams(executable, b, &p));
    p = {device, 0, 6, 4, 3, 1};
    SHOW(cudaGraphExecMemsetNodeSetParams(executable, c, &p));
    p = {device + 8, 32, 7, 4, 2, 2};
    SHOW(cudaGraphExecMemsetNodeSetParams(executable, b, &p));
    cudaGraphExecUpdateResultInfo info;
    CHECK(cudaGraphMemsetNodeSetParams(b, &p));
    SHOW(cudaGraphExecUpdate(executable, graph, &info));
    p.height = 3;
    CHECK(cudaGraphMemsetNodeSetParams(b, &p));
    SHOW(cudaGraphExecUpdate(executable, graph, &info));
    SHOW(info.result);
}

void copyUpdates() {
    cudaMemcpy3DParms p = {};
    p.srcPtr = {pinned, 64, 64, 4};
    p.dstPtr = {device, 32, 32, 4};
    p.extent = {8, 2, 1};
    p.kind = cudaMemcpyHostToDevice;
    CHECK(cudaGraphAddMemcpyNode(&a, graph, nullptr, 0, &p));
    CHECK(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphExecMemcpyNodeSetParams(executable, a, &p));
    p.srcPtr.ptr = pinned + 4;
    SHOW(cudaGraphExecMemcpyNodeSetParams(executable, a, &p));
    CHECK(cudaGraphMemcpyNodeSetParams(a, &p));
    cudaGraphExecUpdateResultInfo info;
    SHOW(cudaGraphExecUpdate(executable, graph, &info));
    SHOW(info.result);
    SHOW(info.errorNode == a);
}

int attributeOf(cudaGraphNode_t node, cudaLaunchAttributeID which) {
    cudaLaunchAttributeValue value = {};
    const int status = cudaGraphKernelNodeGetAttribute(node, which, &value);
    return status != 0 ? 1000 + status : value.priority;
}

cudaGraphNode_t addKernel(cudaGraph_t to) {
    void *arguments[] = {&device, &number};
    cudaKernelNodeParams parameters = {(void *)add, 2, 1, 0, arguments};
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, to, nullptr, 0, &parameters));
    return node;
}

void kernelAttributes() {
    const auto priority = cudaLaunchAttributePriority;
    CHECK(cudaStreamCreateWithPriority(&stream, 0, -2));
    c = CAPTURED((add<<<1, 1, 0, stream>>>(device, 1), 0));
    SHOW(attributeOf(c, priority));
    cudaLaunchAttribute given = {priority};
    given.val.priority = -3;
    const cudaLaunchConfig_t config = {1, 1, 0, stream, &given, 1};
    c = CAPTURED(cudaLaunchKernelEx(&config, add, device, 1));
    SHOW(attributeOf(c, priority));
    a = addKernel(graph);
    b = addKernel(graph);
    cudaLaunchAttributeValue value = {};
    value.priority = -100;
    SHOW(cudaGraphKernelNodeSetAttribute(a, priority, &value));
    SHOW(attributeOf(a, priority));
    value.priority = -1;
    SHOW(cudaGraphKernelNodeSetAttribute(a, priority, &value));
    SHOW(cudaGraphKernelNodeCopyAttributes(b, a));
    SHOW(attributeOf(a, priority));
    SHOW(attributeOf(b, priority));
    cudaKernelNodeParams parameters;
    CHECK(cudaGraphKernelNodeGetParams(c, &parameters));
    SHOW(cudaGraphKernelNodeSetParams(c, &parameters));
    SHOW(attributeOf(c, priority));
    for (int number : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 17}) {
        const auto which = cudaLaunchAttributeID(number);
        printf("attribute %d: %d\n", number, attributeOf(addKernel(graph), which));
    }
    value = {};
    SHOW(cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeProgrammaticStreamSerialization,
                                         &value));
}

void streamAttributes() {
    CHECK(cudaStreamCreateWithPriority(&stream, 0, -2));
    SHOW(cudaStreamCopyAttributes(other, stream));
    CHECK(cudaStreamGetPriority(other, &number));
    SHOW(number);
    cudaStreamAttrValue value = {};
    const auto set = [&](cudaLaunchAttributeID which) {
        printf(" %d", cudaStreamSetAttribute(stream, which, &value));
    };
    for (int given : {0, 1, 2, 3, 4, 5}) {
        printf("policy, domain and map %d:", given);
        value.syncPolicy = cudaSynchronizationPolicy(given);
        set(cudaLaunchAttributeSynchronizationPolicy);
        value.memSyncDomain = cudaLaunchMemSyncDomain(given);
        set(cudaLaunchAttributeMemSyncDomain);
        value.memSyncDomainMap = {0, (unsigned char)given};
        set(cudaLaunchAttributeMemSyncDomainMap);
        printf("\n");
    }
    const auto persisting = cudaAccessPropertyPersisting, streaming = cudaAccessPropertyStreaming;
    const cudaAccessPolicyWindow windows[] = {
        {},
        {device, 0, 2.0f, persisting, streaming},
        {device, 1024, 0.5f, persisting, streaming},
        {device, 1ull << 30, 0.5f, persisting, streaming},
        {device, 1024, 2.0f, persisting, streaming},
        {device, 1024, -1.0f, persisting, streaming},
        {device, 1024, 0.5f, streaming, persisting},
    };
    printf("windows:");
    for (const cudaAccessPolicyWindow &window : windows) {
        value.accessPolicyWindow = window;
        set(cudaLaunchAttributeAccessPolicyWindow);
    }
    printf("\n");
}

size_t countEdges() {
    size_t count = 0;
    CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    return count;
}

void edges() {
    a = addKernel(graph);
    b = addKernel(graph);
    CHECK(cudaGraphAddEmptyNode(&c, graph, nullptr, 0));
    cudaGraphNode_t from[] = {a, a}, to[] = {b, a};
    SHOW(cudaGraphAddDependencies(graph, from, to, nullptr, 2));
    SHOW(countEdges());
    cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1);
    cudaGraphEdgeData data = {};
    data.type = 9;
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &data, 1));
    cudaGraphRemoveDependencies(graph, &a, &b, &data, 1);
    data = {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic};
    SHOW(cudaGraphAddDependencies(graph, &c, &a, &data, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &data, 1));
    SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
    SHOW(countEdges());
    for (cudaGraphNode_t first : {a, c})
        for (cudaGraphNode_t last : {b, cudaGraphNode_t{}}) {
            printf("edges from kernel %d to kernel %d:", first == a, last == b);
            if (!last)
                CHECK(cudaGraphAddEmptyNode(&last, graph, nullptr, 0));
            for (cudaGraphEdgeData edge : {cudaGraphEdgeData{0, 1, 0}, {0, 0, 1}, {1, 0, 0},
                                           {1, 0, 1}, {2, 0, 0}, {2, 0, 1}, {3, 0, 1}}) {
                printf(" %d", cudaGraphAddDependencies(graph, &first, &last, &edge, 1));
                cudaGraphRemoveDependencies(graph, &first, &last, &edge, 1);
            }
            printf("\n");
        }
    const auto flags =
        cudaGraphInstantiateFlagDeviceLaunch | cudaGraphInstantiateFlagAutoFreeOnLaunch;
    SHOW(cudaGraphInstantiateWithFlags(&executable, graph, flags));
    cudaUserObject_t object;
    CHECK(cudaUserObjectCreate(&object, nullptr, [](void *) {}, 1, cudaUserObjectNoDestructorSync));
    SHOW(cudaGraphReleaseUserObject(graph, object, 1));
}

cudaGraph_t graphOfCapture() {
    cudaStreamCaptureStatus status;
    cudaGraph_t found;
    CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &found));
    return found;
}

void captures() {
    cudaTextureObject_t texture = 0;
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = array;
    cudaTextureDesc sampling = {};
    IN_CAPTURE(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
    IN_CAPTURE(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    IN_CAPTURE(cudaHostRegister(host, sizeof host, 0));
    cudaHostRegister(host, sizeof host, 0);
    IN_CAPTURE(cudaHostUnregister(host));
    IN_CAPTURE(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    IN_CAPTURE(cudaDestroyTextureObject(texture));
    IN_CAPTURE(cudaFreeArray(array));
    IN_CAPTURE(cudaMemGetInfo(&size, &size));
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    IN_CAPTURE(cudaMemAdvise(managed, 4, cudaMemAdviseSetReadMostly, gpu));
    IN_CAPTURE(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    IN_CAPTURE(cudaGraphUpload(executable, stream));
    IN_CAPTURE(cudaGraphUpload(executable, other));
    IN_CAPTURE(cudaStreamAttachMemAsync(other, managed, 0, cudaMemAttachSingle));
    IN_CAPTURE(cudaGraphInstantiate(&executable, graphOfCapture()));
    IN_CAPTURE(cudaGraphClone(&second, graphOfCapture()));
    IN_CAPTURE(cudaMemcpy(device, device, 0, cudaMemcpyDefault));
    CHECK(cudaMallocAsync(&pointer, 4, other));
    IN_CAPTURE(cudaFreeAsync(pointer, other));
    IN_CAPTURE(cudaGraphDestroy(graphOfCapture()));
}

void relaxedCaptures() {
    mode = cudaStreamCaptureModeRelaxed;
    captures();
}

std::atomic<bool> gateOpen;

// Holds up the stream for 0.3 seconds at most, and then writes to a word.
void gate(int *word) {
    CHECK(cudaDeviceSynchronize());
    gateOpen = false;
    CHECK(cudaLaunchHostFunc(
        stream,
        [](void *word) {
            for (int i = 0; i < 300 && !gateOpen; i++)
                usleep(1000);
            *(int *)word = 2;
            gateOpen = true;
        },
        word));
}

cudaError_t copyBatch(const void *from, size_t bytes, cudaMemcpySrcAccessOrder order) {
    cudaMemcpyAttributes attributes = {order};
    size_t first = 0;
    void *to = device;
    return cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &attributes, &first, 1, stream);
}

void batches() {
    for (auto order : {cudaMemcpySrcAccessOrderStream, cudaMemcpySrcAccessOrderDuringApiCall})
        for (int *from : {host, pinned}) {
            *from = 1;
            gate(from);
            CHECK(copyBatch(from, 4, order));
            const bool waited = gateOpen.exchange(true);
            CHECK(cudaDeviceSynchronize());
            printf("order %d, pinned %d: waits %d, copies %d\n", order, from == pinned, waited,
                   valueAt(device));
        }
    SHOW(copyBatch(pinned, 0, cudaMemcpySrcAccessOrderStream));
    IN_CAPTURE(copyBatch(pinned, 4, cudaMemcpySrcAccessOrderStream));
    CUstreamBatchMemOpParams steps[256] = {};
    for (auto &step : steps)
        step.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, (CUdeviceptr)device};
    SHOW(cuStreamBatchMemOp(stream, 0, steps, 0));
    SHOW(cuStreamBatchMemOp(stream, 255, steps, 0));
    SHOW(cuStreamBatchMemOp(stream, 256, steps, 0));
}

uint64_t poolAttribute(cudaMemPool_t pool, cudaMemPoolAttr which) {
    uint64_t value = 0;
    CHECK(cudaMemPoolGetAttribute(pool, which, &value));
    return value;
}

void poolsAfterReset() {
    cudaMemPool_t pool;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMallocAsync(&pointer, 64, stream));
    CHECK(cudaMemsetAsync(pointer, 1, 64, stream));
    CUcontext context;
    SHOW(cuPointerGetAttribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)pointer));
    SHOW(context == nullptr);
    void *inGraph;
    CAPTURED(cudaMallocAsync(&inGraph, 64, stream) || cudaMemsetAsync(inGraph, 2, 64, stream));
    CHECK(cudaGraphInstantiate(&executable, second));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaDeviceSynchronize());
    SHOW(cudaDeviceReset());
    SHOW(valueAt(pointer));
    SHOW(poolAttribute(pool, cudaMemPoolAttrUsedMemCurrent));
    SHOW(cudaFree(pointer));
    SHOW(cudaFree(inGraph));
}

void resetBesideContext() {
    CUcontext context;
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
    CHECK(cudaMallocAsync(&pointer, 64, 0));
    CHECK(cudaMemset(pointer, 1, 64));
    SHOW(cudaDeviceReset());
    unsigned flags;
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &number));
    SHOW(number);
    SHOW(cuCtxDestroy(context));
    SHOW(cudaMemset(device, 0, 4));
    SHOW(valueAt(pointer));
    SHOW(cudaFreeAsync(pointer, 0));
}

void largeNumbers() {
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
    properties.location = {cudaMemLocationTypeDevice, 0};
    properties.maxSize = SIZE_MAX;
    cudaMemPool_t pool;
    SHOW(cudaMemPoolCreate(&pool, &properties));
    properties.maxSize = 0;
    properties.handleTypes = cudaMemAllocationHandleType(64);
    SHOW(cudaMemPoolCreate(&pool, &properties));
    SHOW(cudaMalloc(&pointer, SIZE_MAX));
    SHOW(cudaMallocPitch(&pointer, &size, SIZE_MAX, 1));
}

void questions() {
    char text[8] = "";
    SHOW(cudaDeviceGetPCIBusId(text, 5, 0));
    SHOW(strlen(text));
    for (auto which : {CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                       CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_MAPPED,
                       CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS}) {
        unsigned long long value = ~0ull;
        const int status = cuPointerGetAttribute(&value, which, (CUdeviceptr)device);
        printf("pointer attribute %d -> %d, %llx\n", which, status, value);
    }
    unsigned flags = 99;
    CHECK(cudaHostRegister(host, sizeof host, cudaHostRegisterPortable));
    SHOW(cudaHostGetFlags(&flags, host));
    SHOW(flags);
    SHOW(cudaHostUnregister(host + 1));
    cudaEvent_t untimed;
    CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    for (auto which : {cudaLaunchAttributeLaunchCompletionEvent, cudaLaunchAttributeProgrammaticEvent})
        for (cudaEvent_t named : {untimed, event, cudaEvent_t{}}) {
            cudaLaunchAttribute given = {which};
            given.val.programmaticEvent = {named};
            const cudaLaunchConfig_t config = {1, 1, 0, stream, &given, 1};
            const int status = cudaLaunchKernelEx(&config, add, device, 1);
            printf("event of attribute %d -> %d, sum %d\n", which, status, valueAt(device));
        }
}

int main() {
    setvbuf(stdout, nullptr, _IONBF, 0);
    PART(arrayCopies);
    PART(linearCopies);
    PART(fills);
    PART(copyUpdates);
    PART(kernelAttributes);
    PART(streamAttributes);
    PART(edges);
    PART(captures);
    PART(relaxedCaptures);
    PART(batches);
    PART(poolsAfterReset);
    PART(resetBesideContext);
    PART(largeNumbers);
    PART(questions);
}
