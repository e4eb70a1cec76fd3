// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a] -lcuda
// Tensor copies of seeded random boxes: tiled and im2col, every rank, swizzle, interleaving and
// element stride. Then conversions and reductions for each element type.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int kBoxBytes = 32768, kTensorBytes = 65536;
constexpr int kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
enum Operation { Load, Store, Add, Min, Max, Inc, Dec, And, Or, Xor };

struct Copy {
    Operation operation = Load;
    int rank = 1, im2col = 0, sharedOffset = 0, bytes = 0, start[5] = {};
    unsigned short offsets[3] = {};
};

// %0 is the box, %1 the map and %2 the barrier; then come the coordinates and the filter offsets.
#define ISSUE(text)                                                                              \
    asm volatile(text ";" ::"r"(box), "l"(&map), "r"(barrier), "r"(c.start[0]), "r"(c.start[1]), \
                 "r"(c.start[2]), "r"(c.start[3]), "r"(c.start[4]), "h"(c.offsets[0]),           \
                 "h"(c.offsets[1]), "h"(c.offsets[2])                                            \
                 : "memory")
#define LOAD(rank, mode, at, more)                                                                \
    ISSUE("cp.async.bulk.prefetch.tensor." rank ".L2.global" mode " [%1, {" at "}]" more          \
          "; cp.async.bulk.tensor." rank ".shared::cluster.global" mode                           \
          ".mbarrier::complete_tx::bytes [%0], [%1, {" at "}], [%2]" more)
#define STORE(stem, rank, mode, at) \
    ISSUE(stem ".bulk.tensor." rank ".global.shared::cta" mode ".bulk_group [%1, {" at "}], [%0]")
#define TILED(rank, at)                                                            \
    if (!c.im2col && c.operation == Load) LOAD(rank, ".tile", at, "");             \
    if (!c.im2col && c.operation == Store) STORE("cp.async", rank, "", at);        \
    if (!c.im2col && c.operation == Add) STORE("cp.reduce.async", rank, ".add", at)
#define IM2COL(rank, at, offsets)                                                          \
    if (c.im2col && c.operation == Load) LOAD(rank, ".im2col", at, ", {" offsets "}");     \
    if (c.im2col && c.operation == Store) STORE("cp.async", rank, ".im2col_no_offs", at);  \
    if (c.im2col && c.operation == Add) STORE("cp.reduce.async", rank, ".add.im2col_no_offs", at)

__device__ void issue(const CUtensorMap &map, const Copy &c, unsigned box, unsigned barrier) {
    switch (c.operation) {
    case Min: STORE("cp.reduce.async", "1d", ".min", "%3"); return;
    case Max: STORE("cp.reduce.async", "1d", ".max", "%3"); return;
    case Inc: STORE("cp.reduce.async", "1d", ".inc", "%3"); return;
    case Dec: STORE("cp.reduce.async", "1d", ".dec", "%3"); return;
    case And: STORE("cp.reduce.async", "1d", ".and", "%3"); return;
    case Or: STORE("cp.reduce.async", "1d", ".or", "%3"); return;
    case Xor: STORE("cp.reduce.async", "1d", ".xor", "%3"); return;
    default: break;
    }
    switch (c.rank) {
    case 1: TILED("1d", "%3"); return;
    case 2: TILED("2d", "%3, %4"); return;
    case 3: TILED("3d", "%3, %4, %5"); IM2COL("3d", "%3, %4, %5", "%8"); return;
    case 4: TILED("4d", "%3, %4, %5, %6"); IM2COL("4d", "%3, %4, %5, %6", "%8, %9"); return;
    case 5: TILED("5d", "%3, %4, %5, %6, %7"); IM2COL("5d", "%3, %4, %5, %6, %7", "%8, %9, %10");
    }
}

// `image` is what shared memory holds before and after. A wrong byte count spoils its last word.
__global__ void copyBox(const __grid_constant__ CUtensorMap map, Copy c, uint4 *image) {
    __shared__ alignas(1024) uint4 tile[kBoxBytes / 16];
    __shared__ uint64_t storage;
    for (int i = threadIdx.x; i < kBoxBytes / 16; i += blockDim.x)
        tile[i] = image[i];
    unsigned barrier = __cvta_generic_to_shared(&storage), done = 0;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                     "r"(c.operation == Load ? c.bytes : 0));
        issue(map, c, __cvta_generic_to_shared(tile) + c.sharedOffset, barrier);
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
        for (int tries = 0; !done && tries < 100000; tries++)
            asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0;"
                         "selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(barrier) : "memory");
        tile[kBoxBytes / 16 - 1].w += !done;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < kBoxBytes / 16; i += blockDim.x)
        image[i] = tile[i];
}

struct Case : Copy {
    int type = 0, interleave = 0, swizzle = 0, fill = 0, lower[3] = {}, upper[3] = {};
    cuuint64_t size[5] = {1, 1, 1, 1, 1};
    cuuint32_t box[5] = {1, 1, 1, 1, 1}, step[5] = {1, 1, 1, 1, 1};
};

using Bytes = std::vector<unsigned char>;
unsigned char *tensor, *image;
unsigned seed = 1;

int between(int low, int high) {
    seed = seed * 1664525u + 1013904223u;
    return low + int((seed >> 8) % (high - low + 1));
}

void check(int status) {
    if (status != 0)
        exit(printf("status %d\n", status));
}

// Gives a checksum of the memory that the copy writes to.
uint64_t run(const Case &c, Bytes global, Bytes shared) {
    const int unit = c.interleave ? 16 * c.interleave : kElementBytes[c.type];
    cuuint64_t stride[4] = {(c.size[0] * unit + 63) / 32 * 32};
    for (int i = 1; i < 4; i++)
        stride[i] = stride[i - 1] * c.size[i];
    const auto type = CUtensorMapDataType(c.type);
    const auto interleave = CUtensorMapInterleave(c.interleave);
    const auto swizzle = CUtensorMapSwizzle(c.swizzle);
    const auto promotion = CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
    const auto fill = CUtensorMapFloatOOBfill(c.fill);
    CUtensorMap map;
    check(c.im2col ? cuTensorMapEncodeIm2col(&map, type, c.rank, tensor, c.size, stride, c.lower,
                                             c.upper, c.box[0], c.box[1], c.step, interleave,
                                             swizzle, promotion, fill)
                   : cuTensorMapEncodeTiled(&map, type, c.rank, tensor, c.size, stride, c.box,
                                            c.step, interleave, swizzle, promotion, fill));
    check(cudaMemcpy(tensor, global.data(), global.size(), cudaMemcpyDefault));
    check(cudaMemcpy(image, shared.data(), shared.size(), cudaMemcpyDefault));
    copyBox<<<1, 64>>>(map, c, (uint4 *)image);
    Bytes &result = c.operation == Load ? shared : global;
    check(cudaMemcpy(result.data(), c.operation == Load ? image : tensor, result.size(),
                     cudaMemcpyDefault));
    uint64_t hash = 0;
    for (unsigned char byte : result)
        hash = (hash + byte) * 1099511628211ull;
    return hash;
}

void drawTiled(Case &c) {
    const int most = c.rank < 3 ? 20 : 8 - c.rank;
    c.bytes = c.interleave ? 16 * c.interleave : c.box[0] * kElementBytes[c.type];
    for (int i = c.interleave ? 0 : 1; i < c.rank; i++) {
        c.size[i] = between(2, most + 1);
        if (i > 0)
            c.box[i] = between(1, most);
        c.start[i] = between(c.operation == Load ? -1 : 0, c.size[i] / 2);
        if (!c.interleave || i != c.rank - 2)
            c.bytes *= (c.box[i] + c.step[i] - 1) / c.step[i];
    }
}

void drawIm2col(Case &c) {
    const int first = c.interleave ? 0 : 1, margin = c.operation == Load ? 2 : 0;
    c.box[1] = between(1, 70);
    c.bytes = c.box[1] * (c.interleave ? 16 * c.interleave : c.box[0] * kElementBytes[c.type]);
    for (int i = first; i < c.rank; i++) {
        c.size[i] = between(3, 9 - c.rank);
        c.start[i] = between(0, 1);
    }
    for (int i = 0; i < c.rank - 2; i++) {
        c.lower[i] = between(-margin, 1);
        c.upper[i] = between(-1, margin);
        c.start[first + i] = between(c.lower[i], c.size[first + i] + c.upper[i] - 1);
        c.offsets[i] = between(0, 2);
    }
}

Case draw(Operation operation, int im2col, int interleave, int rank) {
    Case c;
    c.operation = operation, c.im2col = im2col, c.interleave = interleave, c.rank = rank;
    c.type = operation == Add ? between(2, 4) : between(interleave ? 2 : 0, 12);
    c.swizzle = interleave == 2 ? 1 : between(0, 3);
    c.fill = c.type > 5 ? between(0, 1) : 0;
    c.sharedOffset = 128 * between(0, 9);
    const int chunk = 16 / kElementBytes[c.type], strided = between(0, 1);
    c.size[0] = between(1, 9 * chunk);
    c.box[0] = chunk * (interleave ? interleave : between(1, c.swizzle ? 1 << c.swizzle : 6));
    c.start[0] = chunk * between(operation == Load ? -1 : 0, c.size[0] / chunk);
    for (int i = 0; i < rank; i++)
        c.step[i] = between(1, strided ? 3 : 1);
    im2col ? drawIm2col(c) : drawTiled(c);
    return c;
}

Bytes noise(int count) {
    Bytes bytes(count);
    for (unsigned char &byte : bytes)
        byte = between(0, 255);
    return bytes;
}

void randomBoxes() {
    const Bytes global = noise(kTensorBytes), shared = noise(kBoxBytes);
    const char *const names[] = {"load", "store", "add"};
    for (int im2col : {0, 1})
        for (int interleave : {0, 1, 2})
            for (Operation operation : {Load, Store, Add})
                for (int rank = im2col || interleave ? 3 : 1; rank <= 5; rank++) {
                    printf("%s %s, rank %d, interleave %d:", im2col ? "im2col" : "tiled",
                           names[operation], rank, 16 * interleave);
                    for (int i = 0; i < 10; i++)
                        printf(" %06x", unsigned(run(draw(operation, im2col, interleave, rank), global, shared) >> 40));
                    printf("\n");
                }
}

// Every pair of 16 special values meets, and then come out-of-bounds elements.
void edges(const char *name, Operation operation, std::vector<int> types) {
    const uint64_t halves[] = {0,      0x8000, 1,      0x83ff, 0x3c00, 0xbc01, 0x7c00, 0xfc00,
                               0x7cab, 0xfeaa, 0x7f80, 0xff80, 0x7f96, 0x400,  0x8401, 0x7bff};
    const uint64_t words[] = {0,          0x80000000, 1,          0x807fffff, 0x800000,   0x80800001,
                              0x3f800000, 0x3f801000, 0x3f803000, 0x3f801001, 0x7ff00000, 0xfff00000,
                              0x7f800001, 0xff800000, 0x7f7fffff, 0x7ff20001};
    printf("%s:", name);
    for (int type : types) {
        const int bytes = kElementBytes[type];
        Bytes global(kTensorBytes), shared(kBoxBytes);
        for (int i = 0; i < 256; i++) {
            const uint64_t *values = bytes < 4 ? halves : words;
            const uint64_t scale = bytes == 8 ? 1ull << 32 : 1;
            const uint64_t stored = values[i / 16] * scale, operand = values[i % 16] * scale;
            memcpy(&global[i * bytes], &stored, bytes);
            memcpy(&shared[i * bytes], &operand, bytes);
        }
        Case c;
        c.operation = operation, c.type = type, c.fill = type > 5, c.bytes = 256 * bytes;
        c.size[0] = 251, c.box[0] = 256;
        printf(" %d=%08x", type, unsigned(run(c, global, shared) >> 32));
    }
    printf("\n");
}

int main() {
    check(cudaMalloc(&tensor, kTensorBytes));
    check(cudaMalloc(&image, kBoxBytes));
    randomBoxes();
    edges("load", Load, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    edges("store", Store, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    edges("add", Add, {2, 3, 4, 6, 7, 8, 9, 10, 11, 12});
    edges("min", Min, {2, 3, 4, 5, 6, 9});
    edges("max", Max, {2, 3, 4, 5, 6, 9});
    edges("inc", Inc, {2});
    edges("dec", Dec, {2});
    edges("and", And, {2, 3, 4});
    edges("or", Or, {2, 4});
    edges("xor", Xor, {2, 4});
    check(cudaFree(tensor));
    check(cudaFree(image));
}
