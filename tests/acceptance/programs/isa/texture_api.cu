// nvcc: -lcuda
// Arrays, their copies, and texture and surface objects through both APIs: results and error codes.
// Deliberate error: bad API calls.
#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <numeric>
#include <vector>

const char *nameOf(cudaError_t error) {
    cudaGetLastError();
    return cudaGetErrorName(error);
}

const char *nameOf(CUresult error) {
    const char *name = "?";
    cuGetErrorName(error, &name);
    return name;
}

#define SHOW(...) printf("%s -> %s\n", #__VA_ARGS__, nameOf(__VA_ARGS__))

const cudaChannelFormatDesc kFloat = {32, 0, 0, 0, cudaChannelFormatKindFloat};
const cudaChannelFormatDesc kByte = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
const auto kIn = cudaMemcpyHostToDevice, kOut = cudaMemcpyDeviceToHost;
const auto kWithin = cudaMemcpyDeviceToDevice;
char *device;

void describe(cudaArray_t array) {
    cudaChannelFormatDesc format = {};
    cudaExtent extent = {};
    unsigned flags = 0;
    CUDA_ARRAY3D_DESCRIPTOR driver = {};
    cudaArrayGetInfo(&format, &extent, &flags, array);
    cuArray3DGetDescriptor(&driver, (CUarray)array);
    printf(" [%d %d %d %d kind %d, %zux%zux%zu flags %u; format %#x x%u, %zux%zux%zu flags %u]", format.x,
           format.y, format.z, format.w, format.f, extent.width, extent.height, extent.depth, flags,
           driver.Format, driver.NumChannels, driver.Width, driver.Height, driver.Depth, driver.Flags);
}

void allocate(cudaChannelFormatDesc format, cudaExtent extent, unsigned flags) {
    cudaArray_t array = nullptr;
    printf("array %d %d %d %d kind %d, %zux%zux%zu flags %u: %s", format.x, format.y, format.z,
           format.w, format.f, extent.width, extent.height, extent.depth, flags,
           nameOf(cudaMalloc3DArray(&array, &format, extent, flags)));
    if (array) describe(array);
    printf("\n");
    cudaFreeArray(array);
}

void allocateLevels(cudaExtent extent, unsigned levels, unsigned flags) {
    cudaMipmappedArray_t mipmap = nullptr;
    printf("mipmap %zux%zux%zu levels %u flags %u: %s", extent.width, extent.height, extent.depth,
           levels, flags, nameOf(cudaMallocMipmappedArray(&mipmap, &kByte, extent, levels, flags)));
    cudaArray_t level = nullptr, last = nullptr;
    unsigned count = 0;
    for (; mipmap && cudaGetMipmappedArrayLevel(&level, mipmap, count) == cudaSuccess; count++) last = level;
    printf(" %u levels, then %s", count, cudaGetErrorName(cudaGetLastError()));
    if (last) describe(last);
    printf("\n");
    cudaFreeMipmappedArray(mipmap);
    cudaGetLastError();
}

void allocation() {
    const int formats[][5] = {
        {8, 8, 0, 0, 0},    {16, 16, 16, 16, 1}, {16, 0, 0, 0, 2},   {8, 0, 0, 0, 2},  {64, 0, 0, 0, 2},
        {8, 16, 0, 0, 1},   {8, 0, 8, 0, 1},     {0, 0, 0, 0, 1},    {8, 8, 8, 0, 1},  {24, 0, 0, 0, 1},
        {32, 0, 0, 0, 3},   {8, 0, 0, 0, 5},     {8, 8, 0, 0, 5},    {16, 0, 0, 0, 5}, {16, 16, 0, 0, 9},
        {8, 8, 8, 8, 13},   {16, 0, 0, 0, 14},   {10, 10, 10, 2, 31}, {8, 0, 0, 0, 99}};
    for (auto &f : formats) allocate({f[0], f[1], f[2], f[3], cudaChannelFormatKind(f[4])}, {4, 4, 0}, 0);
    const size_t shapes[][4] = {
        {0, 0, 0, 0},      {0, 4, 0, 0},      {4, 0, 4, 0},      {4, 0, 0, 0},      {4, 1, 1, 0},
        {4, 0, 4, 1},      {4, 4, 0, 1},      {4, 0, 0, 1},      {4, 4, 6, 4},      {4, 5, 6, 4},
        {4, 4, 12, 4},     {4, 4, 12, 5},     {4, 4, 8, 5},      {4, 4, 0, 4},      {4, 4, 0, 8},
        {4, 0, 0, 8},      {4, 4, 4, 8},      {4, 4, 4, 9},      {4, 4, 6, 12},     {4, 4, 0, 10},
        {4, 4, 0, 16},     {4, 4, 0, 32},     {4, 4, 0, 1024},   {131072, 0, 0, 0}, {131073, 0, 0, 0},
        {32769, 0, 0, 2},  {131072, 1, 0, 0}, {131073, 1, 0, 0}, {1, 65536, 0, 0},  {1, 65537, 0, 0},
        {32769, 1, 0, 8},  {16384, 1, 1, 0},  {16385, 1, 1, 0},  {1, 16385, 1, 0},  {1, 1, 32768, 0},
        {1, 1, 32769, 0},  {8193, 1, 16385, 0}, {1, 1, 16385, 2}, {32769, 0, 1, 1}, {1, 32769, 1, 1},
        {1, 1, 2048, 1},   {1, 1, 2049, 1},   {1, 1, 2046, 5},   {1, 1, 2052, 5},   {1, 1, 12276, 5},
        {1, 1, 12282, 5},  {16384, 16384, 16384, 0}};
    for (auto &s : shapes) allocate(kByte, {s[0], s[1], s[2]}, s[3]);
    const size_t mipmaps[][5] = {{13, 6, 0, 0, 0}, {13, 6, 0, 2, 0},  {13, 6, 0, 99, 0},   {13, 0, 0, 99, 2},
                                 {2, 3, 17, 99, 0}, {2, 3, 17, 99, 1}, {2, 2, 6, 99, 4},    {0, 0, 0, 1, 0},
                                 {32768, 0, 0, 2, 0}, {32769, 0, 0, 2, 0}, {32769, 1, 0, 1, 0}, {4, 4, 0, 2, 8}};
    for (auto &m : mipmaps) allocateLevels({m[0], m[1], m[2]}, m[3], m[4]);

    cudaArray_t array = nullptr;
    cudaChannelFormatDesc format;
    SHOW(cudaMallocArray(nullptr, &kFloat, 4, 4));
    SHOW(cudaMallocArray(&array, nullptr, 4, 4));
    SHOW(cudaMallocArray(&array, &kFloat, 0, 0));
    SHOW(cudaMallocArray(&array, &kFloat, 4, 4, cudaArrayLayered));
    SHOW(cudaFreeArray(nullptr));
    SHOW(cudaFreeMipmappedArray(nullptr));
    SHOW(cudaGetChannelDesc(&format, nullptr));
    SHOW(cudaArrayGetInfo(&format, nullptr, nullptr, nullptr));
    SHOW(cudaGetMipmappedArrayLevel(&array, nullptr, 0));
    SHOW(cudaMallocArray(&array, &kFloat, 4, 4));
    SHOW(cudaGetChannelDesc(nullptr, array));
    SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
    cudaArray_t plane;
    cudaArraySparseProperties sparse;
    cudaArrayMemoryRequirements needs;
    SHOW(cudaArrayGetPlane(&plane, array, 0));
    SHOW(cudaArrayGetSparseProperties(&sparse, array));
    SHOW(cudaArrayGetMemoryRequirements(&needs, array, 0));
    SHOW(cudaFreeArray(array));
    size_t width = 0;
    for (cudaChannelFormatDesc f : {kByte, kFloat, cudaCreateChannelDesc<float4>()}) {
        SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &f, 0));
        printf("%zu\n", width);
    }
}

void dump(cudaArray_t array) {
    unsigned char bytes[24] = {};
    cudaMemcpy2DFromArray(bytes, 8, array, 0, 0, 8, 3, kOut);
    for (unsigned char byte : bytes) printf(" %d", byte);
    printf("\n");
}

void copies() {
    unsigned char host[256], back[256] = {};
    std::iota(host, host + 256, 0);
    const cudaChannelFormatDesc shorts = cudaCreateChannelDesc<short>();
    cudaArray_t a, b, volume, line;
    cudaMallocArray(&a, &shorts, 4, 3);
    cudaMallocArray(&b, &kByte, 8, 3);
    cudaMallocArray(&line, &shorts, 8);
    cudaMalloc3DArray(&volume, &shorts, {4, 3, 2});
    cudaMemcpy(device, host, 256, kIn);
    SHOW(cudaMemcpyToArray(a, 0, 0, host, 24, kIn));
    SHOW(cudaMemcpyToArray(b, 0, 0, device + 100, 24, kWithin));
    SHOW(cudaMemcpyToArray(a, 6, 0, host + 50, 14, cudaMemcpyDefault));
    dump(a);
    SHOW(cudaMemcpyArrayToArray(b, 2, 0, a, 4, 1, 10, kWithin));
    dump(b);
    SHOW(cudaMemcpy2DArrayToArray(b, 4, 1, a, 2, 0, 4, 2, kWithin));
    dump(b);
    SHOW(cudaMemcpy2DToArrayAsync(a, 2, 1, device + 200, 16, 4, 2, kWithin, 0));
    SHOW(cudaMemcpyFromArrayAsync(back, a, 2, 1, 12, kOut, 0));
    SHOW(cudaDeviceSynchronize());
    for (int i = 0; i < 13; i++) printf(" %d", back[i]);
    printf("\n");
    SHOW(cudaMemcpyToArray(a, 0, 0, host, 26, kIn));
    SHOW(cudaMemcpyToArray(a, 8, 0, host, 2, kIn));
    SHOW(cudaMemcpyToArray(a, 0, 3, host, 2, kIn));
    SHOW(cudaMemcpyToArray(a, 1, 0, host, 2, kIn));
    SHOW(cudaMemcpyToArray(a, 0, 0, host, 3, kIn));
    SHOW(cudaMemcpyToArray(a, 0, 0, host, 0, kIn));
    SHOW(cudaMemcpyToArray(a, 0, 0, host, 2, kOut));
    SHOW(cudaMemcpyToArray(nullptr, 0, 0, host, 2, kIn));
    SHOW(cudaMemcpyToArray(volume, 0, 0, host, 24, kIn));
    SHOW(cudaMemcpyToArray(volume, 0, 0, host, 48, kIn));
    SHOW(cudaMemcpyToArray(line, 2, 0, host, 14, kIn));
    SHOW(cudaMemcpyFromArray(back, a, 0, 0, 2, kIn));
    SHOW(cudaMemcpyArrayToArray(b, 0, 0, a, 0, 0, 2, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 4, 8, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 0, 8, 1, kIn));
    SHOW(cudaMemcpy2DToArray(a, 2, 0, host, 8, 8, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 1, host, 8, 8, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 1, 0, host, 8, 2, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 3, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 0, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, nullptr, 8, 8, 3, kIn));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 8, 3, kOut));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 8, 3, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 8, 3, kWithin));
    SHOW(cudaMemcpy2DToArray(a, 0, 0, device, 8, 8, 3, kIn));
    SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host, 8, 8, 3, kIn));
    SHOW(cudaMemcpy2DToArray(volume, 0, 0, host, 8, 8, 3, kIn));
    SHOW(cudaMemcpy2DFromArray(back, 4, a, 0, 0, 8, 3, kOut));
    SHOW(cudaMemcpy2DFromArray(back, 8, a, 0, 0, 8, 3, kIn));
    SHOW(cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 8, 3, kOut));

    const cudaMemcpy3DParms in = {nullptr, {}, {host, 8, 4, 3}, volume, {}, {}, {4, 3, 2}, kIn};
    cudaMemcpy3DParms p = in;
    SHOW(cudaMemcpy3D(&p));
    p.srcPos = {2, 1, 1}, p.dstPos = {1, 1, 1}, p.extent = {2, 2, 1};
    SHOW(cudaMemcpy3D(&p));
    p = {volume, {0, 0, 1}, {}, a, {}, {}, {4, 3, 1}, kWithin};
    SHOW(cudaMemcpy3DAsync(&p, 0));
    dump(a);
    SHOW((p.dstArray = b, cudaMemcpy3D(&p)));
    SHOW((p = in, p.extent.width = 2, p.srcPos.x = 1, cudaMemcpy3D(&p)));
    SHOW((p = in, p.extent.depth = 3, cudaMemcpy3D(&p)));
    SHOW((p = in, p.extent.depth = 0, cudaMemcpy3D(&p)));
    SHOW((p = in, p.dstPos.x = 1, cudaMemcpy3D(&p)));
    SHOW((p = in, p.srcPtr.pitch = 6, cudaMemcpy3D(&p)));
    SHOW((p = in, p.srcPtr.ysize = 2, cudaMemcpy3D(&p)));
    SHOW((p = in, p.dstPtr = p.srcPtr, cudaMemcpy3D(&p)));
    SHOW((p = in, p.kind = kOut, cudaMemcpy3D(&p)));
    SHOW((p = in, p.kind = cudaMemcpyHostToHost, cudaMemcpy3D(&p)));

    CUDA_MEMCPY2D flat = {};
    flat.srcMemoryType = CU_MEMORYTYPE_HOST, flat.srcHost = host + 30, flat.srcPitch = 10;
    flat.dstMemoryType = CU_MEMORYTYPE_ARRAY, flat.dstArray = (CUarray)a;
    flat.dstXInBytes = 2, flat.WidthInBytes = 6, flat.Height = 3;
    SHOW(cuMemcpy2D(&flat));
    dump(a);
    SHOW((flat.dstY = 1, cuMemcpy2D(&flat)));
    SHOW(cuMemcpyHtoA((CUarray)line, 0, host + 70, 16));
    SHOW(cuMemcpyDtoA((CUarray)line, 4, (CUdeviceptr)device + 8, 4));
    SHOW(cuMemcpyAtoA((CUarray)line, 12, (CUarray)line, 2, 4));
    SHOW(cuMemcpyAtoD((CUdeviceptr)device, (CUarray)line, 0, 16));
    SHOW(cuMemcpyAtoH(back, (CUarray)line, 2, 14));
    for (int i = 0; i < 14; i++) printf(" %d", back[i]);
    printf("\n");
    SHOW(cuMemcpyHtoA((CUarray)line, 2, host, 16));
    SHOW(cuMemcpyHtoA((CUarray)line, 1, host, 2));
    SHOW(cuMemcpyHtoA((CUarray)a, 0, host, 8));
    SHOW(cuMemcpyHtoA((CUarray)a, 0, host, 24));
    SHOW(cuMemcpyHtoA((CUarray)a, 8, host, 8));
    for (cudaArray_t array : {a, b, volume, line}) cudaFreeArray(array);
}

cudaError_t create(const cudaResourceDesc &resource, const cudaTextureDesc &sampling = {},
                   const cudaResourceViewDesc *view = nullptr) {
    cudaTextureObject_t texture = 0;
    const cudaError_t error = cudaCreateTextureObject(&texture, &resource, &sampling, view);
    if (error == cudaSuccess) cudaDestroyTextureObject(texture);
    return error;
}

void printWords(const char *label, const void *object, size_t bytes) {
    printf("%s:", label);
    for (size_t i = 0; i < bytes / 4; i++) printf(" %x", ((const unsigned *)object)[i]);
    printf("\n");
}

void readBack(const cudaResourceDesc &resource, const cudaTextureDesc &sampling) {
    cudaTextureObject_t texture = 0;
    cudaTextureDesc got = {};
    CUDA_TEXTURE_DESC driver = {};
    cudaResourceDesc source = {};
    cudaResourceViewDesc view = {};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    cudaGetTextureObjectTextureDesc(&got, texture);
    memset(got.borderColor, 0, sizeof got.borderColor); // NVIDIA's runtime leaves garbage here.
    printWords("runtime", &got, sizeof got);
    cuTexObjectGetTextureDesc(&driver, texture);
    printWords("driver", &driver, offsetof(CUDA_TEXTURE_DESC, borderColor));
    cudaGetTextureObjectResourceDesc(&source, texture);
    printf("type %d, same resource %d\n", source.resType, !memcmp(&source.res, &resource.res, 8));
    printWords("resource", (char *)&source.res + 8, 48);
    SHOW(cudaGetTextureObjectResourceViewDesc(&view, texture));
    cudaDestroyTextureObject(texture);
}

void objects() {
    cudaResourceDesc linear = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D};
    cudaResourceDesc array = {cudaResourceTypeArray}, levels = {cudaResourceTypeMipmappedArray}, r;
    linear.res.linear.devPtr = pitched.res.pitch2D.devPtr = device;
    linear.res.linear.desc = pitched.res.pitch2D.desc = kFloat;
    linear.res.linear.sizeInBytes = 64;
    pitched.res.pitch2D.width = pitched.res.pitch2D.height = 8, pitched.res.pitch2D.pitchInBytes = 32;
    cudaMallocArray(&array.res.array.array, &kByte, 8, 8);
    cudaMallocMipmappedArray(&levels.res.mipmap.mipmap, &kFloat, {8, 8, 3}, 3, cudaArrayLayered);
    cudaTextureDesc t = {};
    cudaTextureObject_t object = 0;
    SHOW(cudaCreateTextureObject(nullptr, &linear, &t, nullptr));
    SHOW(cudaCreateTextureObject(&object, nullptr, &t, nullptr));
    SHOW(cudaCreateTextureObject(&object, &linear, nullptr, nullptr));
    for (int offset : {4, 32, 256, 512}) {
        SHOW((r = linear, r.res.linear.devPtr = device + offset, create(r)));
        SHOW((r = pitched, r.res.pitch2D.devPtr = device + offset, create(r)));
    }
    SHOW((r = linear, r.res.linear.devPtr = nullptr, create(r)));
    SHOW((r = linear, r.res.linear.sizeInBytes = 0, create(r)));
    SHOW((r = linear, r.res.linear.sizeInBytes = 6, create(r)));
    SHOW((r = linear, r.res.linear.sizeInBytes = 8192, create(r)));
    SHOW((r = linear, r.res.linear.sizeInBytes = 1 << 26, create(r)));
    SHOW((r = linear, r.res.linear.sizeInBytes = 1ull << 33, create(r)));
    SHOW((r = linear, r.res.linear.desc.y = r.res.linear.desc.z = 32, create(r)));
    SHOW((r = linear, r.resType = cudaResourceType(7), create(r)));
    SHOW((r = pitched, r.res.pitch2D.pitchInBytes = 48, create(r)));
    SHOW((r = pitched, r.res.pitch2D.width = 9, create(r)));
    SHOW((r = pitched, r.res.pitch2D.width = 0, create(r)));
    SHOW((r = pitched, r.res.pitch2D.height = 0, create(r)));
    SHOW((r = pitched, r.res.pitch2D.height = 1000, create(r)));
    SHOW((r = pitched, r.res.pitch2D.height = 65537, create(r)));
    SHOW((r = array, r.res.array.array = nullptr, create(r)));
    SHOW((r = levels, r.res.mipmap.mipmap = nullptr, create(r)));
    SHOW((t = {}, t.filterMode = cudaFilterModeLinear, create(array, t)));
    SHOW((t = {}, t.filterMode = cudaFilterModeLinear, create(linear, t)));
    SHOW((t.readMode = cudaReadModeElementType, r = linear, r.res.linear.desc = kByte, create(r, t)));
    SHOW((t = {}, t.mipmapFilterMode = cudaFilterModeLinear, create(array, t)));
    SHOW((t = {}, t.readMode = cudaReadModeNormalizedFloat, create(pitched, t)));
    SHOW((t = {}, t.addressMode[0] = cudaTextureAddressMode(7), create(array, t)));
    SHOW((t = {}, t.filterMode = cudaTextureFilterMode(7), create(pitched, t)));
    SHOW((t = {}, t.maxAnisotropy = 99, create(array, t)));
    SHOW((t = {}, t.seamlessCubemap = 1, create(array, t)));
    SHOW(create(levels));

    t = {{cudaAddressModeWrap, cudaAddressModeMirror, cudaAddressModeBorder}, cudaFilterModePoint,
         cudaReadModeElementType, 0, {1, 2, 3, 0.3f}, 0, 3, cudaFilterModePoint, 0.3f, 0.7f, 1.9f, 1, 0};
    for (const cudaResourceDesc &each : {linear, pitched, array, levels}) readBack(each, t);
    t.readMode = cudaReadModeNormalizedFloat, t.normalizedCoords = t.sRGB = 1;
    readBack(array, t);

    const cudaResourceViewDesc whole = {cudaResViewFormatFloat1, 8, 8, 3, 0, 2, 0, 2};
    cudaResourceViewDesc v = whole;
    SHOW(create(levels, {}, &v));
    SHOW(create(pitched, {}, &v));
    SHOW((v = whole, v.format = cudaResViewFormatUnsignedChar4, create(levels, {}, &v)));
    SHOW((v = whole, v.format = cudaResViewFormatUnsignedChar2, create(levels, {}, &v)));
    SHOW((v = whole, v.format = cudaResViewFormatNone, create(levels, {}, &v)));
    t = {}, t.readMode = cudaReadModeNormalizedFloat;
    SHOW((v.format = cudaResViewFormatUnsignedChar4, create(levels, t, &v)));
    t = {}, t.filterMode = cudaFilterModeLinear;
    SHOW(create(levels, t, &v));
    SHOW((v = whole, v.width = 4, create(levels, {}, &v)));
    SHOW((v = whole, v.height = 0, create(levels, {}, &v)));
    SHOW((v = whole, v.depth = 0, create(levels, {}, &v)));
    SHOW((v = whole, v.lastMipmapLevel = 3, create(levels, {}, &v)));
    SHOW((v = whole, v.firstMipmapLevel = 2, v.lastMipmapLevel = 1, create(levels, {}, &v)));
    SHOW((v = whole, v.lastLayer = 3, create(levels, {}, &v)));
    SHOW((v = whole, v.firstLayer = 2, v.lastLayer = 1, create(levels, {}, &v)));
    SHOW((v = {cudaResViewFormatSignedChar1, 8, 8}, create(array, {}, &v)));
    SHOW((v.lastLayer = 1, create(array, {}, &v)));
    SHOW((v.lastLayer = 0, v.lastMipmapLevel = 1, create(array, {}, &v)));
    SHOW((t = {}, cudaCreateTextureObject(&object, &levels, &t, &whole)));
    SHOW(cudaGetTextureObjectResourceViewDesc(&v, object));
    printf("view %d %zu %zu %zu %u %u %u %u\n", v.format, v.width, v.height, v.depth, v.firstMipmapLevel,
           v.lastMipmapLevel, v.firstLayer, v.lastLayer);
    SHOW(cudaGetTextureObjectTextureDesc(nullptr, object));
    SHOW(cudaDestroyTextureObject(object));
    SHOW(cudaDestroyTextureObject(0));
    SHOW(cudaDestroySurfaceObject(0));
    SHOW(cudaGetTextureObjectResourceDesc(&r, 0));
    SHOW(cudaGetSurfaceObjectResourceDesc(&r, 0));
    SHOW(cudaCreateSurfaceObject(&object, &linear));
    SHOW(cudaCreateSurfaceObject(&object, &levels));
    SHOW(cudaCreateSurfaceObject(nullptr, &array));
    SHOW(cudaCreateSurfaceObject(&object, &array));
    SHOW(cudaGetSurfaceObjectResourceDesc(&r, object));
    SHOW(cudaDestroySurfaceObject(object));
    cudaFreeArray(array.res.array.array);
    cudaFreeMipmappedArray(levels.res.mipmap.mipmap);
}

__global__ void sample(cudaTextureObject_t texture, unsigned *out) {
    out[threadIdx.x] = tex2D<unsigned>(texture, 0.4f * threadIdx.x, 0.5f);
}

void driver() {
    CUarray array = nullptr;
    CUmipmappedArray mipmap = nullptr;
    CUDA_ARRAY_DESCRIPTOR flat = {4, 1, CU_AD_FORMAT_UNSIGNED_INT8, 3};
    CUDA_ARRAY3D_DESCRIPTOR solid = {4, 4, 4, CU_AD_FORMAT_HALF, 2, 0};
    SHOW(cuArrayCreate(&array, &flat));
    SHOW((flat.NumChannels = 1, flat.Format = CUarray_format(77), cuArrayCreate(&array, &flat)));
    SHOW((flat.Format = CU_AD_FORMAT_UNORM_INT8X2, cuArrayCreate(&array, &flat)));
    SHOW(cuArrayDestroy(nullptr));
    SHOW(cuArray3DCreate(&array, &solid));
    SHOW(cuArrayGetDescriptor(&flat, array));
    SHOW(cuArrayDestroy(array));
    SHOW(cuMipmappedArrayCreate(&mipmap, &solid, 2));
    SHOW(cuMipmappedArrayGetLevel(&array, mipmap, 2));
    SHOW(cuMipmappedArrayGetLevel(&array, mipmap, 1));
    describe((cudaArray_t)array);
    printf("\n");
    SHOW(cuMipmappedArrayDestroy(mipmap));
    for (CUarray_format format : {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT32}) {
        const unsigned texels[] = {0xff804010, 77, 99, 1 << 30};
        flat = {4, 1, format, 1};
        SHOW(cuArrayCreate(&array, &flat));
        cuMemcpyHtoA(array, 0, texels, format == CU_AD_FORMAT_UNSIGNED_INT8 ? 4 : 16);
        CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
        resource.res.array.hArray = array;
        for (unsigned flags : {0, CU_TRSF_READ_AS_INTEGER, CU_TRSF_NORMALIZED_COORDINATES, 1 << 12})
            for (CUfilter_mode filter : {CU_TR_FILTER_MODE_POINT, CU_TR_FILTER_MODE_LINEAR}) {
                CUDA_TEXTURE_DESC sampling = {{}, filter, flags};
                CUtexObject texture = 0;
                printf("flags %u filter %d: %s", flags, filter,
                       nameOf(cuTexObjectCreate(&texture, &resource, &sampling, nullptr)));
                unsigned results[6] = {};
                if (texture) {
                    sample<<<1, 6>>>(texture, (unsigned *)device);
                    cudaMemcpy(results, device, sizeof results, kOut);
                    cuTexObjectDestroy(texture);
                }
                printWords("", results, sizeof results);
            }
        CUsurfObject surface = 0;
        SHOW(cuSurfObjectCreate(&surface, &resource));
        SHOW(cuSurfObjectGetResourceDesc(&resource, surface));
        SHOW(cuSurfObjectDestroy(surface));
        SHOW(cuArrayDestroy(array));
    }
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    cudaMalloc(&device, 4096);
    allocation();
    objects();
    driver();
    copies();
    cudaFree(device);
}
