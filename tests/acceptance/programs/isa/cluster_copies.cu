// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a] -lcuda
// Asynchronous work across a cluster: multicast, copies and reductions between blocks, st.async,
// red.async, remote arrivals, and tensor maps that a kernel edits. Also groups in divergent warps.
// Deliberate error: a thread has 300 copies to one word in flight, which race with each other.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <vector>

constexpr int kWords = 8192, kBlocks = 4;

#define PTX(text, ...) asm volatile(text ";" ::__VA_ARGS__ : "memory")
#define SIGNALS ".mbarrier::complete_tx::bytes"
#define KERNEL __global__ void __cluster_dims__(kBlocks)

__device__ unsigned local(const void *p) { return __cvta_generic_to_shared(p); }

__device__ unsigned remote(const void *p, unsigned rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(local(p)), "r"(rank % kBlocks));
    return address;
}

__device__ void syncCluster() { PTX("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait"); }

struct Barrier {
    uint64_t bits;

    __device__ void init(int count) { PTX("mbarrier.init.b64 [%0], %1", "l"(this), "r"(count)); }
    __device__ void expect(int bytes) {
        PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1", "r"(local(this)), "r"(bytes));
    }
    __device__ void wait(int parity) {
        PTX("{ .reg .pred p; L: mbarrier.try_wait.parity.acquire.cluster.b64 p, [%0], %1, 1000; @!p bra L; } //",
            "l"(this), "r"(parity));
    }
};

// Block 0 feeds all blocks through two stages, and each hands a stage back with a remote arrival.
KERNEL multicastPipeline(const unsigned *in, unsigned *out) {
    __shared__ alignas(16) unsigned stage[2][64];
    __shared__ Barrier full[2], empty[2];
    if (threadIdx.x < 2)
        full[threadIdx.x].init(1), empty[threadIdx.x].init(kBlocks * 64);
    syncCluster();
    unsigned sum = 0;
    for (int i = 0; i < 40; i++) {
        const int s = i % 2, lap = i / 2;
        if (threadIdx.x == 64 && blockIdx.x % kBlocks == 0) {
            empty[s].wait((lap & 1) ^ 1);
            for (int rank = 0; rank < kBlocks; rank++)
                PTX("mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [%0], 256", "r"(remote(full + s, rank)));
            PTX("cp.async.bulk.prefetch.L2.global [%0], 256", "l"(in + 64 * i));
            for (unsigned short mask : {5, 10})
                PTX("cp.async.bulk.shared::cluster.global" SIGNALS ".multicast::cluster [%0], [%1], 256, [%2], %3",
                    "r"(local(stage[s])), "l"(in + 64 * i + mask / 10 * 4), "r"(local(full + s)), "h"(mask));
        } else if (threadIdx.x < 64) {
            full[s].wait(lap & 1);
            sum = sum * 3 + stage[s][(threadIdx.x + blockIdx.x) % 64];
            PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0]", "r"(remote(empty + s, 0)));
        }
    }
    out[blockIdx.x * 96 + threadIdx.x] = sum;
    syncCluster();
}

// Runs `send` on a tile that starts as the block's part of the input, and gives out the tile.
template <class Send>
__device__ void exchange(const unsigned *in, unsigned *out, int bytes, Send send) {
    __shared__ alignas(1024) unsigned tile[1024];
    __shared__ Barrier barrier;
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        tile[i] = in[blockIdx.x * 1024 + i] >> i % 5 * 7;
    if (threadIdx.x == 0)
        barrier.init(1), barrier.expect(bytes);
    syncCluster();
    send(tile, &barrier);
    barrier.wait(0);
    syncCluster();
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        out[blockIdx.x * 1024 + i] = tile[i];
}

KERNEL betweenBlocks(const unsigned *in, unsigned *out) {
    exchange(in, out, 12 * 64, [](unsigned *tile, Barrier *barrier) {
        const int t = threadIdx.x, rank = blockIdx.x + t;
#define SEND(number, stem, operation)                                                          \
    if (t == number)                                                                           \
    PTX(stem ".bulk.shared::cluster.shared::cta" SIGNALS operation " [%0], [%1], 64, [%2]",    \
        "r"(remote(tile + 16 * t, rank)), "r"(local(tile + 512 + 20 * t)), "r"(remote(barrier, rank)))
        SEND(0, "cp.async", "");
        SEND(1, "cp.async", "");
        SEND(2, "cp.reduce.async", ".add.u32");
        SEND(3, "cp.reduce.async", ".add.u64");
        SEND(4, "cp.reduce.async", ".min.s32");
        SEND(5, "cp.reduce.async", ".max.u32");
        SEND(6, "cp.reduce.async", ".inc.u32");
        SEND(7, "cp.reduce.async", ".dec.u32");
        SEND(8, "cp.reduce.async", ".and.b32");
        SEND(9, "cp.reduce.async", ".or.b32");
        SEND(10, "cp.reduce.async", ".xor.b32");
        SEND(11, "cp.reduce.async", ".add.s32");
    });
}

KERNEL remoteStores(const unsigned *in, unsigned *out) {
    exchange(in, out, 8 * (4 + 8 + 8 + 16 + 16 + 8 + 8 * 4), [=](unsigned *tile, Barrier *barrier) {
        const unsigned t = threadIdx.x, rank = blockIdx.x + t, x = in[t + 100 * blockIdx.x];
        const uint64_t wide = x * 0x123456789ull;
        if (t >= 8)
            return;
#define STORE(stem, type, offset, value)                                                           \
    PTX(stem ".shared::cluster" SIGNALS type " [%0 + " #offset "], " value ", [%1]",               \
        "r"(remote(tile + 128 * t, rank)), "r"(remote(barrier, rank)), "r"(x), "r"(t), "l"(wide))
#define REDUCE(...) STORE("red.async.relaxed.cluster", __VA_ARGS__)
        STORE("st.async.weak", ".b32", 0, "%2");
        STORE("st.async", ".u64", 8, "%4");
        STORE("st.async", ".v2.s32", 16, "{%2, %3}");
        STORE("st.async", ".v4.b32", 32, "{%2, %3, %3, %2}");
        STORE("st.async", ".v2.b64", 48, "{%4, %4}");
        REDUCE(".add.u64", 64, "%4");
        REDUCE(".add.s32", 72, "%2");
        REDUCE(".min.s32", 76, "%2");
        REDUCE(".max.u32", 80, "%2");
        REDUCE(".inc.u32", 84, "%2");
        REDUCE(".dec.u32", 88, "%2");
        REDUCE(".and.b32", 92, "%2");
        REDUCE(".or.b32", 96, "%2");
        REDUCE(".xor.b32", 100, "%2");
    });
}

KERNEL toGlobal(const unsigned *in, unsigned *out) {
    exchange(in, out, 0, [=](unsigned *tile, Barrier *) {
        const int t = threadIdx.x;
        unsigned *to = out + 4096 + 1024 * blockIdx.x + 32 * t;
#define COMBINE(number, operation)                                                              \
    if (t == number)                                                                            \
        for (int i = 0; i < 3; i++)                                                             \
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group" operation " [%0], [%1], 128;"      \
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0", "l"(to), "r"(local(tile + 36 * t + 4 * i)))
        COMBINE(0, ".add.f32");
        COMBINE(1, ".add.f64");
        COMBINE(2, ".add.noftz.f16");
        COMBINE(3, ".add.noftz.bf16");
        COMBINE(4, ".min.f16");
        COMBINE(5, ".max.bf16");
        COMBINE(6, ".add.u64");
        COMBINE(7, ".min.s64");
        COMBINE(8, ".max.u64");
        COMBINE(9, ".inc.u32");
        COMBINE(10, ".dec.u32");
        COMBINE(11, ".xor.b64");
        COMBINE(12, ".or.b32");
        if (t == 13)
            for (int i = 0; i < 300; i++)
                PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 128", "l"(to), "r"(local(tile)));
        PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0");
    });
}

__device__ CUtensorMap blank, edited[kBlocks];

// Each block turns a one-dimensional map of bytes into its own, and loads a box for the next two.
KERNEL editedMaps(const unsigned *in, unsigned *out) {
    __shared__ CUtensorMap draft;
    exchange(in, out, 2 * 16 * 4 * 4, [&](unsigned *tile, Barrier *barrier) {
        const unsigned rank = blockIdx.x;
        if (threadIdx.x >= 32)
            return;
#define REPLACE(field, operands, ...) \
    PTX("tensormap.replace.tile." field " [%0], " operands, "r"(local(&draft)), __VA_ARGS__)
#define IN_SHARED ".shared::cta.b1024"
        if (threadIdx.x == 0) {
            draft = blank;
            REPLACE("global_address" IN_SHARED ".b64", "%1", "l"(in + 4 * rank));
            REPLACE("rank" IN_SHARED ".b32", "%1", "r"(1));
            REPLACE("elemtype" IN_SHARED ".b32", "%1", "n"(7));
            REPLACE("box_dim" IN_SHARED ".b32", "0, %1", "r"(16));
            REPLACE("box_dim" IN_SHARED ".b32", "1, %1", "r"(7));
            REPLACE("global_dim" IN_SHARED ".b32", "0, %1", "r"(13 + rank));
            REPLACE("global_dim" IN_SHARED ".b32", "1, %1", "r"(5 + rank));
            REPLACE("global_stride" IN_SHARED ".b64", "0, %1", "l"(160ull));
            REPLACE("element_stride" IN_SHARED ".b32", "1, %1", "r"(2));
            REPLACE("interleave_layout" IN_SHARED ".b32", "%1", "n"(0));
            REPLACE("swizzle_mode" IN_SHARED ".b32", "%1", "n"(2));
            REPLACE("fill_mode" IN_SHARED ".b32", "%1", "n"(1));
        }
        __syncwarp();
        PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128",
            "l"(edited + rank), "r"(local(&draft)));
        if (threadIdx.x == 0)
            PTX("fence.proxy.tensormap::generic.acquire.gpu [%1], 128;"
                "cp.async.bulk.tensor.2d.shared::cluster.global" SIGNALS ".multicast::cluster.L2::cache_hint"
                " [%0], [%1, {0, %2}], [%3], %4, %5",
                "r"(local(tile + 64 * rank)), "l"(edited + rank), "r"(rank % 2), "r"(local(barrier)),
                "h"((unsigned short)(0x33 << rank >> 3 & 15)), "l"(0x1000000000000000ull));
    });
}

// The lanes of a warp commit different numbers of groups, and some never commit.
KERNEL divergentGroups(const unsigned *in, unsigned *out) {
    __shared__ unsigned slots[96][8];
    __shared__ Barrier barrier;
    const int t = threadIdx.x, count = 2 + t % 7;
    if (t == 0)
        barrier.init(96);
    __syncthreads();
    const auto fetch = [&](int slot, int from) {
        PTX("cp.async.ca.shared.global.L2::128B [%0], [%1], 4", "r"(local(&slots[t][slot])), "l"(in + from));
    };
    unsigned sum = 0;
    for (int i = 0; i < count; i++) {
        fetch(i, 8 * t + i + blockIdx.x);
        PTX("cp.async.commit_group");
        if (t % 3 == 0)
            PTX("cp.async.commit_group");
    }
    PTX("cp.async.wait_group 1");
    for (int i = 0; i < count - (t % 3 != 0); i++)
        sum = sum * 5 + slots[t][i];
    PTX("cp.async.wait_all");
    for (int i = 0; i < 300; i++)
        fetch(0, t);
    PTX("cp.async.mbarrier.arrive.shared.b64 [%0]; mbarrier.arrive.shared.b64 _, [%0]", "r"(local(&barrier)));
    barrier.wait(0);
    out[blockIdx.x * 96 + t] = sum + slots[95 - t][0] + slots[t][count - 1];
}

// A block spins on a word that an asynchronous store writes, and waits for the store only then.
KERNEL spinOnData(const unsigned *, unsigned *out) {
    __shared__ unsigned flag;
    __shared__ Barrier barrier;
    if (threadIdx.x == 0)
        flag = 0, barrier.init(1), barrier.expect(4);
    syncCluster();
    if (threadIdx.x == 0)
        PTX("st.async.shared::cluster" SIGNALS ".b32 [%0], %1, [%2]", "r"(remote(&flag, blockIdx.x + 1)),
            "r"(blockIdx.x + 1), "r"(remote(&barrier, blockIdx.x + 1)));
    while (*(volatile unsigned *)&flag == 0) {
    }
    barrier.wait(0);
    out[blockIdx.x] = flag;
    syncCluster();
}

int main() {
    std::vector<unsigned> host(kWords);
    for (unsigned i = 0, x = 7; i < kWords; i++)
        host[i] = x = x * 2891336453u + 12345;
    unsigned *in, *out;
    cudaMalloc(&in, 4 * kWords);
    cudaMalloc(&out, 4 * kWords);
    cudaMemcpy(in, host.data(), 4 * kWords, cudaMemcpyDefault);
    CUtensorMap map;
    const cuuint64_t size[] = {16};
    const cuuint32_t box[] = {16}, step[] = {1};
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, out, size, size, box, step, {}, {}, {}, {});
    cudaMemcpyToSymbol(blank, &map, sizeof map);

    const auto run = [&](const char *name, auto kernel, int clusters) {
        cudaMemset(out, 0, 4 * kWords);
        kernel<<<clusters * kBlocks, 96>>>(in, out);
        printf("%s: %s", name, cudaGetErrorName(cudaMemcpy(host.data(), out, 4 * kWords, cudaMemcpyDefault)));
        for (int part = 0; part < kWords; part += 1024) {
            unsigned hash = 0;
            for (int i = 0; i < 1024; i++)
                hash = (hash + host[part + i] + (hash >> 15)) * 16777619;
            printf(" %08x", hash);
        }
        printf("\n");
    };
    run("multicast pipeline", multicastPipeline, 3);
    run("between blocks", betweenBlocks, 2);
    run("remote stores", remoteStores, 2);
    run("reductions to global memory", toGlobal, 1);
    run("edited maps", editedMaps, 1);
    run("divergent groups", divergentGroups, 1);
    run("spinning on data", spinOnData, 1);
    cudaFree(in);
    cudaFree(out);
}
