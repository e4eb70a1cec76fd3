// The program behind tests/checkpoints/hardware: stored pointers, variables, host memory and
// floats.
#include <cstdio>

struct Node {
  Node* next;
  float* values;
};

__constant__ float weights[4];
__device__ unsigned visits;

__global__ void chain(Node* nodes, float** table) {
  nodes[threadIdx.x] = {threadIdx.x < 7 ? &nodes[threadIdx.x + 1] : nullptr,
                        table[threadIdx.x % 2]};
  for (int i = threadIdx.x; i < 64; i += blockDim.x) table[i % 2][i / 2] = __sinf(i) / (i + 3);
}

__global__ void walk(const Node* head, float* out) {
  float sum = 0;
  for (int step = 0; head != nullptr; head = head->next)
    sum += head->values[threadIdx.x] * weights[step++ % 4];
  out[threadIdx.x] = expf(sum) + __shfl_xor_sync(~0u, sum, 1);
  atomicAdd(&visits, 1);
}

int main() {
  float *rows[2], **table, *out;
  Node* nodes;
  for (float*& row : rows) cudaMalloc(&row, 32 * sizeof *row);
  cudaMalloc(&table, sizeof rows);
  cudaMalloc(&nodes, 8 * sizeof *nodes);
  cudaMallocManaged(&out, 32 * sizeof *out);
  const float chosen[4] = {0.5f, -1.25f, 3.0f, 0.1f};
  cudaMemcpyToSymbol(weights, chosen, sizeof chosen);
  cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
  chain<<<1, 8>>>(nodes, table);
  walk<<<1, 32>>>(nodes, out);
  unsigned count = 0;
  const cudaError_t error = cudaMemcpyFromSymbol(&count, visits, sizeof count);
  std::printf("%s %u %a %a\n", cudaGetErrorName(error), count, out[0], out[31]);
}
