// Every form of suld, sust, sured and suq, at and beyond the edges, and the errors that they give.
// Deliberate error: accesses outside a surface, and a misaligned one.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        int status_ = (int)(__VA_ARGS__);                                                          \
        if (status_ != 0) {                                                                        \
            printf("%s failed with status %d\n", #__VA_ARGS__, status_);                           \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

struct Access {
    int x, y, z;  // z is also the layer.
    uint4 data;
};

// The operands are the data, the handle %4, and the coordinates.
#define RUN(text)                                                                                  \
    asm volatile("{ .reg .b16 h<4>; .reg .b64 d<2>;"                                               \
                 "mov.b32 {h0,h1}, %0; mov.b32 {h2,h3}, %1;"                                       \
                 "mov.b64 d0, {%0,%1}; mov.b64 d1, {%2,%3};" text "; }"                            \
                 : "+r"(a.data.x), "+r"(a.data.y), "+r"(a.data.z), "+r"(a.data.w)                  \
                 : "l"(surface), "r"(a.x), "r"(a.y), "r"(a.z)                                      \
                 : "memory")
#define XY " [%4, {%5,%6}]"
#define HALVES "; mov.b32 %0, {h0,h1}; mov.b32 %1, {h2,h3}"

// The second column is the step of x.
// clang-format off
#define FORMS(F, mode)                                                                             \
    F(Load8, 1, "suld.b.2d.b8" mode " {h0}," XY HALVES)                                            \
    F(Load8x4, 4, "suld.b.2d.cg.v4.b8" mode " {h0,h1,h2,h3}," XY HALVES)                           \
    F(Load16x2, 4, "suld.b.2d.v2.b16" mode " {h0,h1}," XY HALVES)                                  \
    F(Load32x4, 16, "suld.b.2d.v4.b32" mode " {%0,%1,%2,%3}," XY)                                  \
    F(Load64, 8, "suld.b.2d.b64" mode " {d0}," XY "; mov.b64 {%0,%1}, d0")                         \
    F(LoadLine, 4, "suld.b.1d.b32" mode " {%0}, [%4, {%5}]")                                       \
    F(LoadLines, 4, "suld.b.a1d.b32" mode " {%0}, [%4, {%7,%5}]")                                  \
    F(LoadPlanes, 4, "suld.b.a2d.b32" mode " {%0}, [%4, {%7,%5,%6,%6}]")                           \
    F(LoadVolume, 4, "suld.b.3d.b32" mode " {%0}, [%4, {%5,%6,%7,%7}]")                            \
    F(Store8x2, 2, "sust.b.2d.v2.b8" mode XY ", {h0,h1}")                                          \
    F(Store16x4, 8, "sust.b.2d.wt.v4.b16" mode XY ", {h0,h1,h2,h3}")                               \
    F(Store64x2, 16, "sust.b.2d.v2.b64" mode XY ", {d0,d1}")                                       \
    F(StoreLines, 4, "sust.b.a1d.b32" mode " [%4, {%7,%5}], {%0}")                                 \
    F(StorePlanes, 4, "sust.b.a2d.b32" mode " [%4, {%7,%5,%6,%6}], {%0}")                          \
    F(StoreVolume, 4, "sust.b.3d.b32" mode " [%4, {%5,%6,%7,%7}], {%0}")                           \
    F(Paint1, 1, "sust.p.2d.b32" mode XY ", {%0}")                                                 \
    F(Paint4, 1, "sust.p.2d.v4.b32" mode XY ", {%0,%1,%2,%3}")                                     \
    F(Add, 4, "sured.b.add.2d.u32" mode XY ", %0")                                                 \
    F(Add64, 8, "sured.b.add.2d.u64" mode XY ", d0")                                               \
    F(Min, 4, "sured.b.min.2d.s32" mode XY ", %0")                                                 \
    F(Max64, 8, "sured.b.max.2d.s64" mode XY ", d0")                                               \
    F(And, 4, "sured.b.and.1d.b32" mode " [%4, {%5}], %0")                                         \
    F(Or, 4, "sured.b.or.3d.b32" mode " [%4, {%5,%6,%7,%7}], %0")                                  \
    F(FormattedMin, 1, "sured.p.min.2d.b32" mode XY ", %0")                                        \
    F(FormattedMax64, 1, "sured.p.max.2d.b64" mode XY ", d0")                                      \
    F(Sizes, 1, "suq.width.b32 %0, [%4]; suq.height.b32 %1, [%4]; suq.depth.b32 %2, [%4]")
// clang-format on

#define AS_ENUMERATOR(name, step, text) name,
#define AS_ROW(name, step, text) {#name, step},
#define AS_CASE(name, step, text)                                                                  \
    case name:                                                                                     \
        RUN(text);                                                                                 \
        break;

enum Form { FORMS(AS_ENUMERATOR, "") };
enum Mode { Clamp, Zero, Trap };
const struct {
    const char *name;
    int step;
} kForms[] = {FORMS(AS_ROW, "")};

// One thread does all, so that stores to one place have an order.
__global__ void perform(cudaSurfaceObject_t surface, Form form, Mode mode, Access *accesses, int count) {
    for (int i = 0; i < count; i++) {
        Access a = accesses[i];
        if (mode == Clamp)
            switch (form) { FORMS(AS_CASE, ".clamp") }
        else if (mode == Zero)
            switch (form) { FORMS(AS_CASE, ".zero") }
        else
            switch (form) { FORMS(AS_CASE, ".trap") }
        accesses[i] = a;
    }
}

__global__ void countTogether(cudaSurfaceObject_t surface) {
    asm volatile("sured.b.add.1d.u32.trap [%0, {%1}], 1;" ::"l"(surface), "r"(threadIdx.x % 3 * 4));
}

unsigned long long state = 1;

unsigned randomBits() {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return state >> 32;
}

// Any bits, a small integer, or a float near [-1, 1].
unsigned randomValue() {
    const int kind = randomBits() % 4;
    if (kind < 2) return kind == 0 ? randomBits() : randomBits() % 600 - 300;
    const float value = int(randomBits()) / 1.9e9;
    unsigned bits;
    memcpy(&bits, &value, 4);
    return bits;
}

struct Surface {
    cudaArray_t array;
    cudaSurfaceObject_t object;
    std::vector<unsigned char> bytes;
    cudaMemcpy3DParms out = {};

    Surface(cudaChannelFormatDesc format, cudaExtent size, unsigned flags = 0) {
        CHECK(cudaMalloc3DArray(&array, &format, size, flags | cudaArraySurfaceLoadStore));
        size = {size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1)};
        const size_t pitch = size.width * (format.x + format.y + format.z + format.w) / 8;
        bytes.resize(pitch * size.height * size.depth);
        for (unsigned char &byte : bytes) byte = randomBits();
        const cudaPitchedPtr host = {bytes.data(), pitch, size.width, size.height};
        const cudaMemcpy3DParms in = {nullptr, {}, host, array, {}, {}, size, cudaMemcpyDefault};
        out = {array, {}, {}, nullptr, {}, host, size, cudaMemcpyDefault};
        CHECK(cudaMemcpy3D(&in));
        cudaResourceDesc resource = {cudaResourceTypeArray};
        resource.res.array.array = array;
        CHECK(cudaCreateSurfaceObject(&object, &resource));
    }

    ~Surface() {
        cudaDestroySurfaceObject(object);
        cudaFreeArray(array);
    }

    cudaError_t apply(Form form, Mode mode, std::vector<Access> &accesses) {
        Access *device;
        const size_t size = accesses.size() * sizeof(Access);
        CHECK(cudaMalloc(&device, size));
        CHECK(cudaMemcpy(device, accesses.data(), size, cudaMemcpyHostToDevice));
        perform<<<1, 1>>>(object, form, mode, device, accesses.size());
        const cudaError_t error = cudaMemcpy(accesses.data(), device, size, cudaMemcpyDeviceToHost);
        cudaFree(device);
        return error != cudaSuccess ? error : cudaMemcpy3D(&out);
    }
};

// One checksum of what was read and written, with .clamp and with .zero.
void sweep(const char *label, cudaChannelFormatDesc format, cudaExtent size, unsigned flags,
           std::initializer_list<Form> forms) {
    for (Form form : forms) {
        printf("%s %s:", label, kForms[form].name);
        state = form;
        for (Mode mode : {Clamp, Zero}) {
            Surface surface(format, size, flags);
            const int step = kForms[form].step;
            const int columns = form >= Paint1 && step == 1 ? size.width : surface.out.dstPtr.pitch / step;
            std::vector<Access> accesses(200);
            for (Access &a : accesses)
                a = {(int(randomBits() % (columns + 4)) - 2) * step, int(randomBits() % 7) - 1,
                     int(randomBits() % 8) - 1, {randomValue(), randomValue(), randomValue(), randomValue()}};
            CHECK(surface.apply(form, mode, accesses));
            unsigned hash = 2166136261;
            for (unsigned char byte : surface.bytes) hash = (hash ^ byte) * 16777619;
            for (const Access &a : accesses)
                for (unsigned word : {a.data.x, a.data.y, a.data.z, a.data.w})
                    hash = (hash ^ word ^ hash >> 16) * 16777619;
            printf(" %08x", hash);
        }
        printf("\n");
    }
}

const cudaChannelFormatDesc kWord = {32, 0, 0, 0, cudaChannelFormatKindUnsigned};

// An error is sticky, so each case has its own process.
void trap(Form form, int x, int y) {
    fflush(stdout);
    if (fork() == 0) {
        std::vector<Access> accesses = {{x, y}};
        const cudaError_t error = Surface(kWord, {13, 5, 0}).apply(form, Trap, accesses);
        printf("%s at (%d, %d): %s\n", kForms[form].name, x, y, cudaGetErrorName(error));
        fflush(stdout);
        _exit(0);
    }
    wait(nullptr);
}

int main() {
    trap(Load16x2, 48, 4);
    trap(Load32x4, 48, 0);
    trap(Load16x2, 2, 0);
    trap(Store8x2, 0, -1);
    trap(Add, 0, 5);
    trap(LoadVolume, 0, 0);

    const auto kUnsigned = cudaChannelFormatKindUnsigned, kSigned = cudaChannelFormatKindSigned;
    const cudaExtent plane = {13, 5, 0};
    sweep("plane", kWord, plane, 0,
          {Load8, Load8x4, Load16x2, Load32x4, Load64, LoadPlanes, LoadVolume, Store8x2, Store16x4,
           Store64x2, Add, Min, FormattedMin, Sizes});
    sweep("bytes", {8, 0, 0, 0, kUnsigned}, plane, 0, {Load8, Load64, Load32x4, Store16x4, Paint1});
    sweep("signed", {32, 0, 0, 0, kSigned}, plane, 0, {FormattedMin});
    sweep("pairs", {32, 32, 0, 0, kUnsigned}, plane, 0, {Add64, Max64, FormattedMax64});
    sweep("signed pairs", {32, 32, 0, 0, kSigned}, plane, 0, {FormattedMax64});
    sweep("line", kWord, {13, 0, 0}, 0, {LoadLine, LoadLines, Load8, And, Sizes});
    sweep("lines", kWord, {13, 0, 3}, cudaArrayLayered, {LoadLine, LoadLines, StoreLines, Sizes});
    sweep("planes", kWord, {13, 5, 3}, cudaArrayLayered, {LoadPlanes, StorePlanes, Sizes});
    sweep("volume", kWord, {13, 5, 3}, 0, {LoadVolume, StoreVolume, Or, Load8, Sizes});
    sweep("cube", kWord, {5, 5, 6}, cudaArrayCubemap, {LoadPlanes, StorePlanes, Sizes});
    sweep("char x4", {8, 8, 8, 8, kSigned}, plane, 0, {Paint1, Paint4});
    sweep("ushort x2", {16, 16, 0, 0, kUnsigned}, plane, 0, {Paint4});
    sweep("half x4", {16, 16, 16, 16, cudaChannelFormatKindFloat}, plane, 0, {Paint4});
    sweep("unorm8 x4", {8, 8, 8, 8, cudaChannelFormatKindUnsignedNormalized8X4}, plane, 0, {Paint4});
    sweep("snorm16 x4", {16, 16, 16, 16, cudaChannelFormatKindSignedNormalized16X4}, plane, 0, {Paint4});
    sweep("10:10:10:2", {10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102}, plane, 0, {Paint4});

    state = 1;
    Surface counters(kWord, {3, 0, 0});
    unsigned before[3], after[3];
    memcpy(before, counters.bytes.data(), sizeof before);
    countTogether<<<64, 100>>>(counters.object);
    CHECK(cudaMemcpy2DFromArray(after, 12, counters.array, 0, 0, 12, 1, cudaMemcpyDeviceToHost));
    printf("counted %u %u %u\n", after[0] - before[0], after[1] - before[1], after[2] - before[2]);
}
