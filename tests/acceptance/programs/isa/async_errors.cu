// nvcc: -lcuda
// Deliberate error: each case misuses an mbarrier or an asynchronous copy, in a process of its own.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

// %0 is a tile, %1 a barrier that expects 2 arrivals, %2 global memory, %3 a map and %4 zero.
#define BULK "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD(rank) "cp.async.bulk.tensor." rank ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define STORE ".async.bulk.tensor.2d.global.shared::cta"
#define CASES(X)                                                                                   \
    X(0, "valid tensor load", LOAD("2d") " [%0], [%3, {4, -1}], [%1]")                             \
    X(1, "too many arrivals", "mbarrier.arrive.shared.b64 _, [%1], 3")                             \
    X(2, "too many bytes", "mbarrier.expect_tx.shared.b64 [%1], 1048575; mbarrier.expect_tx.shared.b64 [%1], 32") \
    X(3, "mbarrier in global memory", "mbarrier.init.b64 [%2], 1")                                 \
    X(4, "misaligned cp.async", "cp.async.ca.shared.global [%0], [%2 + 4], 16")                    \
    X(5, "cp.async of no bytes from nowhere", "cp.async.ca.shared.global [%0], [%2 + 0x40000004], 16, %4") \
    X(6, "misaligned bulk copy", BULK " [%0], [%2 + 8], 32, [%1]")                                 \
    X(7, "bulk copy from nowhere", BULK " [%0], [%2 + 0x40000000], 32, [%1]")                      \
    X(8, "st.async without a cluster", "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %4, [%1]") \
    X(9, "misaligned coordinate", LOAD("2d") " [%0], [%3, {1, 0}], [%1]")                          \
    X(10, "misaligned box", LOAD("2d") " [%0 + 64], [%3, {0, 0}], [%1]")                           \
    X(11, "wrong rank", LOAD("3d") " [%0], [%3, {0, 0, 0}], [%1]")                                 \
    X(12, "tensor map of zeros", LOAD("2d") " [%0], [%2, {0, 0}], [%1]")                           \
    X(13, "store at a negative coordinate", "cp" STORE ".bulk_group [%3, {0, -1}], [%0]")          \
    X(14, "reduction that floats lack", "cp.reduce" STORE ".min.bulk_group [%3, {0, 0}], [%0]")    \
    X(15, "st.async in a cluster of one", "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %4, [%1]")

constexpr int kInCluster = 15;

template <int Case>
__global__ void misuse(const __grid_constant__ CUtensorMap map, void *global, int zero) {
    __shared__ alignas(128) char tile[1024];
    __shared__ unsigned long long storage;
    const unsigned shared = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&storage);
    asm volatile("mbarrier.init.shared.b64 [%0], 2; fence.proxy.async;" ::"r"(barrier) : "memory");
#define RUN(number, name, text)                                                                    \
    if constexpr (Case == number)                                                                  \
        asm volatile(text ";" ::"r"(shared), "r"(barrier), "l"(global), "l"(&map), "r"(zero) : "memory");
    CASES(RUN)
    asm volatile("cp.async.wait_all; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
    __nanosleep(200000);
}

template <int Case>
void run(const char *name) {
    fflush(stdout);
    if (fork() != 0) {
        wait(nullptr);
        return;
    }
    void *global;
    cudaMalloc(&global, 4096);
    cudaMemset(global, 0, 4096);
    CUtensorMap map;
    const cuuint64_t size[] = {32, 8}, stride[] = {128};
    const cuuint32_t box[] = {8, 4}, step[] = {1, 1};
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, global, size, stride, box, step, {}, {}, {}, {});
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {1, 1, 1};
    const cudaLaunchConfig_t config = {1, 1, 0, nullptr, &cluster, Case == kInCluster};
    cudaLaunchKernelEx(&config, misuse<Case>, map, global, 0);
    printf("%s: %s\n", name, cudaGetErrorName(cudaDeviceSynchronize()));
    fflush(stdout);
    _exit(0);
}

int main() {
#define START(number, name, text) run<number>(name);
    CASES(START)
}
