// Checksums of many random and edge samples, for every form of tex and tld4 and every format.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        int status_ = (int)(__VA_ARGS__);                                                          \
        if (status_ != 0) {                                                                        \
            printf("%s failed with status %d\n", #__VA_ARGS__, status_);                           \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

struct Input {
    float point[3], level, dx[3], dy[3];
    int whole[3], wholeLevel, layer, offset[3];
};

// The operands are the results, the handle %4, and the fields of an Input from %5 on.
#define RUN(text)                                                                                  \
    asm volatile("{ .reg .b16 h<4>; .reg .pred p; " text "; }"                                     \
                 : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                                      \
                 : "l"(texture), "f"(s.point[0]), "f"(s.point[1]), "f"(s.point[2]), "f"(s.level),  \
                   "f"(s.dx[0]), "f"(s.dx[1]), "f"(s.dx[2]), "f"(s.dy[0]), "f"(s.dy[1]),           \
                   "f"(s.dy[2]), "r"(s.whole[0]), "r"(s.whole[1]), "r"(s.whole[2]),                \
                   "r"(s.wholeLevel), "r"(s.layer), "r"(s.offset[0]), "r"(s.offset[1]),            \
                   "r"(s.offset[2]))
#define TO " {%0,%1,%2,%3}, [%4, "
#define XYZ "{%5,%6,%7,%7}]"
#define GRADIENTS ", {%9,%10,%11,%11}, {%12,%13,%14,%14}"

// clang-format off
#define FORMS(F)                                                                                   \
    F(Line, "tex.1d.v4.f32.f32" TO "{%5}]")                                                        \
    F(LineLevel, "tex.level.1d.v4.f32.f32" TO "{%5}], %8, {%20}")                                  \
    F(LineGradient, "tex.grad.1d.v4.f32.f32" TO "{%5}], {%9}, {%12}")                              \
    F(LineWhole, "tex.1d.v4.f32.s32" TO "{%15}]")                                                  \
    F(Lines, "tex.level.a1d.v4.f32.f32" TO "{%19,%5}], %8")                                        \
    F(LinesWhole, "tex.a1d.v4.f32.s32" TO "{%19,%15}]")                                            \
    F(Plane, "tex.base.2d.v4.f32.f32" TO "{%5,%6}]")                                               \
    F(PlaneOffset, "tex.2d.v4.f32.f32" TO "{%5,%6}], {%20,%21}")                                   \
    F(PlaneLevel, "tex.level.2d.v4.f32.f32" TO "{%5,%6}], %8")                                     \
    F(PlaneGradient, "tex.grad.2d.v4.f32.f32" TO "{%5,%6}], {%9,%10}, {%12,%13}")                  \
    F(PlaneWhole, "tex.level.2d.v4.f32.s32" TO "{%15,%16}], %18, {%20,%21}")                       \
    F(PlaneCompare, "tex.2d.v4.f32.f32" TO "{%5,%6}], %8")                                         \
    F(PlaneResident, "tex.2d.v4.f32.f32 {%0,%1,%2,%3}|p, [%4, {%5,%6}]; selp.b32 %3, 1, 0, p")     \
    F(PlaneHalves, "tex.2d.v4.f16.f32 {h0,h1,h2,h3}, [%4, {%5,%6}];"                               \
                   "mov.b32 %0, {h0,h1}; mov.b32 %1, {h2,h3}")                                     \
    F(PlanePairs, "tex.2d.v2.f16x2.f32 {%0,%1}, [%4, {%5,%6}]")                                    \
    F(PlaneGather, "tld4.r.2d.v4.f32.f32" TO "{%5,%6}], {%20,%21}")                                \
    F(Planes, "tex.grad.a2d.v4.f32.f32" TO "{%19,%5,%6,%6}], {%9,%10}, {%12,%13}, {%20,%21}")      \
    F(PlanesWhole, "tex.a2d.v4.f32.s32" TO "{%19,%15,%16,%16}]")                                   \
    F(PlanesGather, "tld4.a.a2d.v4.f32.f32" TO "{%19,%5,%6,%6}]")                                  \
    F(Volume, "tex.3d.v4.f32.f32" TO XYZ)                                                          \
    F(VolumeLevel, "tex.level.3d.v4.f32.f32" TO XYZ ", %8, {%20,%21,%22,%22}")                     \
    F(VolumeGradient, "tex.grad.3d.v4.f32.f32" TO XYZ GRADIENTS)                                   \
    F(VolumeWhole, "tex.level.3d.v4.f32.s32" TO "{%15,%16,%17,%17}], %18")                         \
    F(Cube, "tex.level.cube.v4.f32.f32" TO XYZ ", %8")                                             \
    F(CubeGradient, "tex.grad.cube.v4.f32.f32" TO XYZ GRADIENTS)                                   \
    F(CubeGather, "tld4.g.cube.v4.f32.f32" TO XYZ)                                                 \
    F(Cubes, "tex.level.acube.v4.f32.f32" TO "{%19,%5,%6,%7}], %8")                                \
    F(CubesGather, "tld4.b.acube.v4.f32.f32" TO "{%19,%5,%6,%7}]")                                 \
    F(Sizes, "txq.width.b32 %0, [%4]; txq.height.b32 %1, [%4]; txq.level.depth.b32 %2, [%4], %18;" \
             "istypep.texref p, %4; selp.b32 %3, 1, 0, p")
// clang-format on

#define AS_ENUMERATOR(name, text) name,
#define AS_NAME(name, text) #name,
#define AS_CASE(name, text)                                                                        \
    case name:                                                                                     \
        RUN(text);                                                                                 \
        break;

enum Form { FORMS(AS_ENUMERATOR) };
const char *const kFormNames[] = {FORMS(AS_NAME)};

__global__ void sample(cudaTextureObject_t texture, Form form, const Input *in, uint4 *out) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    const Input s = in[index];
    uint4 r = {};
    switch (form) { FORMS(AS_CASE) }
    out[index] = r;
}

// Neighbouring lanes use different textures.
__global__ void sampleEach(const cudaTextureObject_t *textures, uint4 *out) {
    out[threadIdx.x] = tex2D<uint4>(textures[threadIdx.x % 3], threadIdx.x / 64.0f, 0.4f);
}

const int kSamples = 512;
Input *inputs;
uint4 *outputs;
unsigned long long state = 1;

unsigned randomBits() {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return state >> 32;
}

int randomBelow(int limit) { return randomBits() % limit; }
float randomBetween(double low, double high) { return low + (high - low) * randomBits() / 0x1p32; }

float special() {
    const unsigned bits[] = {0,          0x80000000, 1,          0x807fffff, 0x7f800000,
                             0xff800000, 0x7fc00001, 0x7f7fffff, 0x3f800000, 0xbf800000};
    float value;
    memcpy(&value, &bits[randomBelow(10)], 4);
    return value;
}

// Anywhere, or next to a step of the filter's weights, or a special value.
float coordinate(size_t size, bool normalized) {
    const int kind = randomBelow(32);
    if (kind == 0) return special();
    const float texels = kind < 20 ? randomBetween(-0.3, 1.3) * size : randomBelow(512 * size) / 512.0;
    const float value = normalized ? texels / size : texels;
    return kind % 2 ? value : nextafterf(value, -1);
}

struct Resource {
    cudaResourceDesc description = {};
    cudaExtent extent;
    unsigned flags;

    Resource(cudaResourceType type, cudaChannelFormatDesc format, cudaExtent size, unsigned arrayFlags = 0)
        : extent(size), flags(arrayFlags), format_(format) {
        description.resType = type;
        auto &res = description.res;
        if (type == cudaResourceTypeArray) {
            CHECK(cudaMalloc3DArray(&res.array.array, &format, size, flags));
            fill(res.array.array);
        } else if (type == cudaResourceTypeMipmappedArray) {
            CHECK(cudaMallocMipmappedArray(&res.mipmap.mipmap, &format, size, 4, flags));
            cudaArray_t level;
            for (int i = 0; i < 4; i++) {
                CHECK(cudaGetMipmappedArrayLevel(&level, res.mipmap.mipmap, i));
                fill(level);
            }
        } else {
            const size_t pitch = (size.width * texelBytes() + 31) / 32 * 32;
            const auto bytes = randomTexels(pitch * std::max<size_t>(size.height, 1));
            void *memory;
            CHECK(cudaMalloc(&memory, bytes.size()));
            CHECK(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
            if (type == cudaResourceTypeLinear)
                res.linear = {memory, format, size.width * texelBytes()};
            else
                res.pitch2D = {memory, format, size.width, size.height, pitch};
        }
    }

    ~Resource() {
        if (description.resType == cudaResourceTypeArray)
            CHECK(cudaFreeArray(description.res.array.array));
        else if (description.resType == cudaResourceTypeMipmappedArray)
            CHECK(cudaFreeMipmappedArray(description.res.mipmap.mipmap));
        else
            CHECK(cudaFree(description.res.linear.devPtr));
    }

  private:
    size_t texelBytes() const { return (format_.x + format_.y + format_.z + format_.w) / 8; }

    // Floats get exponents close enough to affect each other, and some special values. In a
    // mipmapped volume they are closer still, for there the order of a sum's terms is not known.
    std::vector<unsigned char> randomTexels(size_t count) const {
        std::vector<unsigned char> bytes(count);
        for (unsigned char &byte : bytes) byte = randomBits();
        const bool floats = format_.f == cudaChannelFormatKindFloat, singles = floats && format_.x == 32;
        const bool close = description.resType == cudaResourceTypeMipmappedArray && extent.depth && !flags;
        for (size_t i = 1; floats && close && i < count; i += 2) bytes[i] = bytes[i] & 0x8f | 0x30;
        for (size_t i = 0; singles && i < count; i += 4) {
            const int exponent = close ? randomBelow(4) - 3 : randomBelow(24) - 12;
            const float sign = randomBelow(2) ? 1 : -1;
            const float value = close || randomBelow(200) ? sign * ldexpf(randomBetween(1, 2), exponent) : special();
            memcpy(&bytes[i], &value, 4);
        }
        return bytes;
    }

    void fill(cudaArray_t array) const {
        cudaMemcpy3DParms copy = {};
        cudaExtent &size = copy.extent;
        CHECK(cudaArrayGetInfo(nullptr, &size, nullptr, array));
        size = {size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1)};
        auto bytes = randomTexels(size.width * size.height * size.depth * texelBytes());
        copy.srcPtr = {bytes.data(), size.width * texelBytes(), size.width, size.height};
        copy.dstArray = array;
        copy.kind = cudaMemcpyHostToDevice;
        CHECK(cudaMemcpy3D(&copy));
    }

    cudaChannelFormatDesc format_;
};

Input randomInput(const Resource &resource, bool normalized) {
    const size_t sizes[] = {resource.extent.width, resource.extent.height, resource.extent.depth};
    Input s;
    for (int axis = 0; axis < 3; axis++) {
        const size_t size = std::max<size_t>(sizes[axis], 1);
        s.point[axis] = resource.flags & cudaArrayCubemap ? randomBetween(-1, 1) : coordinate(size, normalized);
        s.dx[axis] = randomBetween(-4, 4) / sizes[0];
        s.dy[axis] = randomBetween(-4, 4) / sizes[0];
        s.whole[axis] = randomBelow(size + 4) - 2;
        s.offset[axis] = randomBelow(16) - 8;
    }
    // A volume's gradients lie in a plane.
    if (resource.extent.depth && !resource.flags) s.dx[s.offset[0] & 1] = s.dy[s.offset[0] & 1] = 0;
    s.level = randomBelow(32) ? randomBetween(-1, 4) : special();
    s.wholeLevel = randomBelow(6) - 1;
    s.layer = randomBelow(6) - 1;
    return s;
}

void printChecksum(size_t count) {
    std::vector<unsigned> words(4 * count);
    CHECK(cudaMemcpy(words.data(), outputs, 16 * count, cudaMemcpyDeviceToHost));
    unsigned long long hash = 14695981039346656037ull;
    for (unsigned word : words) hash = (hash ^ word ^ hash >> 32) * 1099511628211ull;
    printf(" %08llx", (hash ^ hash >> 32) & 0xffffffff);
}

void run(const Resource &resource, Form form, const cudaTextureDesc &sampling,
         const cudaResourceViewDesc *view = nullptr) {
    std::vector<Input> host(kSamples);
    for (Input &s : host) s = randomInput(resource, sampling.normalizedCoords);
    CHECK(cudaMemcpy(inputs, host.data(), kSamples * sizeof(Input), cudaMemcpyHostToDevice));
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource.description, &sampling, view));
    sample<<<kSamples / 128, 128>>>(texture, form, inputs, outputs);
    printChecksum(kSamples);
    CHECK(cudaDestroyTextureObject(texture));
}

// Each line starts from its own seed, so that lines can be added and removed.
void startLine(const std::string &label) {
    printf("\n%s:", label.c_str());
    state = 1;
    for (char c : label) state = state * 131 + c;
}

cudaTextureDesc samplingWith(int mode, bool linear, bool normalized = true) {
    cudaTextureDesc sampling = {};
    for (auto &each : sampling.addressMode) each = cudaTextureAddressMode(mode);
    sampling.filterMode = sampling.mipmapFilterMode = cudaTextureFilterMode(linear);
    sampling.normalizedCoords = normalized;
    sampling.maxMipmapLevelClamp = 9;
    for (float &channel : sampling.borderColor) channel = randomBetween(-0.5, 1.2);
    return sampling;
}

const auto kArray = cudaResourceTypeArray, kMipmap = cudaResourceTypeMipmappedArray;
const cudaChannelFormatDesc kFloats = {32, 32, 32, 32, cudaChannelFormatKindFloat};

// One checksum for each address mode and filter, and then for coordinates in texels.
void sweepForms(const char *label, cudaResourceType type, cudaExtent extent, unsigned flags,
                std::initializer_list<Form> forms) {
    for (Form form : forms) {
        startLine(std::string(label) + " " + kFormNames[form]);
        const Resource resource(type, kFloats, extent, flags);
        for (int mode = 0; mode < 4; mode++)
            for (bool linear : {false, true}) run(resource, form, samplingWith(mode, linear));
        for (int mode : {0, 3}) run(resource, form, samplingWith(mode, true, false));
        cudaTextureDesc seamless = samplingWith(1, true);
        seamless.seamlessCubemap = 1;
        if (flags & cudaArrayCubemap) run(resource, form, seamless);
    }
}

void sweepGeometries() {
    for (cudaResourceType type : {kArray, kMipmap}) {
        const char *label = type == kArray ? "array" : "mipmap";
        sweepForms(label, type, {37, 0, 0}, 0, {Line, LineLevel, LineGradient, Sizes});
        sweepForms(label, type, {37, 0, 3}, cudaArrayLayered, {Lines, LinesWhole, Sizes});
        sweepForms(label, type, {37, 22, 0}, 0,
                   {Plane, PlaneOffset, PlaneLevel, PlaneGradient, PlaneWhole, PlaneCompare,
                    PlaneResident, PlaneHalves, PlanePairs, PlaneGather, Sizes});
        sweepForms(label, type, {19, 11, 3}, cudaArrayLayered, {Planes, PlanesWhole, PlanesGather, Sizes});
        sweepForms(label, type, {19, 11, 9}, 0, {Volume, VolumeLevel, VolumeGradient, VolumeWhole, Sizes});
        sweepForms(label, type, {12, 12, 6}, cudaArrayCubemap, {Cube, CubeGradient, CubeGather, Sizes});
        sweepForms(label, type, {9, 9, 18}, cudaArrayCubemap | cudaArrayLayered, {Cubes, CubesGather, Sizes});
    }
    sweepForms("linear", cudaResourceTypeLinear, {37, 0, 0}, 0, {LineWhole, Sizes});
    sweepForms("pitched", cudaResourceTypePitch2D, {37, 22, 0}, 0, {Plane, PlaneWhole, PlaneGather});
    sweepForms("wrong kind", kArray, {37, 0, 0}, 0, {LineWhole, Plane, Volume});
}

// Large textures keep more bits of a normalised coordinate.
void sweepSizes() {
    for (size_t size : {8191, 8192, 8193, 32767, 32769, 65535}) {
        startLine("size " + std::to_string(size));
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        run(Resource(kArray, format, {size, 0, 0}), Line, samplingWith(0, true));
        run(Resource(kArray, format, {2 * size, 3, 0}), Plane, samplingWith(2, true));
        run(Resource(kArray, format, {5, size, 0}), Plane, samplingWith(1, true));
        run(Resource(kMipmap, format, {size / 2, 9, 0}), PlaneGradient, samplingWith(0, true));
    }
}

void sweepFormat(const char *label, cudaChannelFormatDesc format, bool normalizes, bool srgb = false) {
    startLine(label);
    const bool filters = normalizes || format.f > cudaChannelFormatKindUnsigned;
    for (int linear = 0; linear <= filters; linear++) {
        cudaTextureDesc sampling = samplingWith(3, linear);
        sampling.readMode = cudaTextureReadMode(normalizes);
        sampling.sRGB = srgb;
        run(Resource(kArray, format, {31, 17, 0}), Plane, sampling);
        run(Resource(kArray, format, {31, 17, 0}), PlaneGather, sampling);
        run(Resource(kMipmap, format, {19, 11, 9}), VolumeLevel, sampling);
        sampling.seamlessCubemap = 1;
        run(Resource(kMipmap, format, {8, 8, 6}, cudaArrayCubemap), Cube, sampling);
    }
}

void sweepFormats() {
    const auto kUnsigned = cudaChannelFormatKindUnsigned, kSigned = cudaChannelFormatKindSigned;
    sweepFormat("float", {32, 0, 0, 0, cudaChannelFormatKindFloat}, false);
    sweepFormat("half x4", {16, 16, 16, 16, cudaChannelFormatKindFloat}, false);
    sweepFormat("uint x2", {32, 32, 0, 0, kUnsigned}, false);
    sweepFormat("short x2", {16, 16, 0, 0, kSigned}, false);
    sweepFormat("uchar x4", {8, 8, 8, 8, kUnsigned}, false);
    sweepFormat("unorm8 x4", {8, 8, 8, 8, kUnsigned}, true);
    sweepFormat("snorm8 x4", {8, 8, 8, 8, kSigned}, true);
    sweepFormat("unorm16 x2", {16, 16, 0, 0, kUnsigned}, true);
    sweepFormat("snorm16 x4", {16, 16, 16, 16, cudaChannelFormatKindSignedNormalized16X4}, true);
    sweepFormat("10:10:10:2", {10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102}, false);
    sweepFormat("sRGB x2", {8, 8, 0, 0, kUnsigned}, true, true);
    sweepFormat("sRGB x4", {8, 8, 8, 8, kUnsigned}, true, true);
}

void sweepLevels() {
    const float limits[][3] = {{0.3f, 0, 9}, {-1.37f, 0, 9}, {0, 1.3f, 2.71f}, {0, 2, 1}, {40, 0, 2.5f}};
    for (auto &[bias, lowest, highest] : limits) {
        startLine("bias " + std::to_string(bias) + " from " + std::to_string(lowest));
        const Resource resource(kMipmap, kFloats, {40, 27, 0});
        for (int filters = 0; filters < 4; filters++) {
            cudaTextureDesc sampling = samplingWith(0, filters % 2);
            sampling.mipmapFilterMode = cudaTextureFilterMode(filters / 2);
            sampling.mipmapLevelBias = bias;
            sampling.minMipmapLevelClamp = lowest;
            sampling.maxMipmapLevelClamp = highest;
            for (Form form : {Plane, PlaneLevel, PlaneGradient, PlaneGather}) run(resource, form, sampling);
        }
    }
}

// Without gradients, all that anisotropy does is to sharpen the blend of two levels.
void sweepAnisotropy() {
    startLine("anisotropy");
    const Resource resource(kMipmap, kFloats, {40, 27, 0});
    for (unsigned anisotropy : {1, 2, 3, 4, 6, 8, 12, 16, 99}) {
        cudaTextureDesc sampling = samplingWith(0, true);
        sampling.maxAnisotropy = anisotropy;
        sampling.disableTrilinearOptimization = anisotropy == 99;
        run(resource, PlaneLevel, sampling);
    }
}

void sweepViews() {
    startLine("view of layers");
    const Resource planes(kMipmap, kFloats, {19, 11, 4}, cudaArrayLayered);
    cudaResourceViewDesc view = {cudaResViewFormatFloat4, 19, 11, 4, 1, 2, 1, 2};
    for (Form form : {Planes, PlanesWhole, Sizes}) run(planes, form, samplingWith(0, true), &view);
    startLine("view of cubes");
    const Resource cubes(kMipmap, kFloats, {9, 9, 18}, cudaArrayCubemap | cudaArrayLayered);
    view = {cudaResViewFormatFloat4, 9, 9, 18, 1, 3, 1, 2};
    for (Form form : {Cubes, Sizes}) run(cubes, form, samplingWith(1, true), &view);
    startLine("view as halves");
    view = {cudaResViewFormatHalf2, 19, 11};
    run(Resource(kArray, cudaCreateChannelDesc<float>(), {19, 11, 0}), Plane, samplingWith(0, true), &view);
}

// The objects are destroyed while the kernel may still be waiting to run.
void sampleSeveral() {
    startLine("several textures in a warp");
    const Resource resource(kArray, kFloats, {19, 11, 0});
    cudaTextureObject_t textures[3];
    for (int i = 0; i < 3; i++) {
        const cudaTextureDesc sampling = samplingWith(i, i != 1);
        CHECK(cudaCreateTextureObject(&textures[i], &resource.description, &sampling, nullptr));
    }
    CHECK(cudaMemcpy(inputs, textures, sizeof textures, cudaMemcpyHostToDevice));
    sampleEach<<<1, 100>>>((cudaTextureObject_t *)inputs, outputs);
    for (cudaTextureObject_t texture : textures) CHECK(cudaDestroyTextureObject(texture));
    printChecksum(100);
}

int main() {
    CHECK(cudaMalloc(&inputs, kSamples * sizeof(Input)));
    CHECK(cudaMalloc(&outputs, kSamples * sizeof(uint4)));
    printf("checksums of %d samples each", kSamples);
    sweepGeometries();
    sweepSizes();
    sweepFormats();
    sweepLevels();
    sweepAnisotropy();
    sampleSeveral();
    sweepViews();
    printf("\n");
    CHECK(cudaFree(inputs));
    CHECK(cudaFree(outputs));
}
