// Changing the nodes of an executable graph, and reading back what was captured.
#include <cstdio>
#include <cstdlib>

#define CHECK(...)                                                 \
  do {                                                             \
    int status_ = (int)(__VA_ARGS__);                              \
    if (status_ != 0) {                                            \
      printf("%s failed with status %d\n", #__VA_ARGS__, status_); \
      exit(1);                                                     \
    }                                                              \
  } while (0)

#define SHOW(...) printf("%s -> %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

__global__ void add(int* out, int value) { *out += value; }

int *device, host[6];
cudaStream_t stream;
cudaGraph_t graph, second;
cudaGraphExec_t executable;
cudaGraphNode_t a, b, c;

cudaGraphNode_t addKernel(cudaGraph_t to, int value, cudaGraphNode_t after = nullptr) {
  void* arguments[] = {&device, &value};
  cudaKernelNodeParams parameters = {(void*)add, dim3(1), dim3(1), 0, arguments};
  cudaGraphNode_t node;
  CHECK(cudaGraphAddKernelNode(&node, to, &after, after ? 1 : 0, &parameters));
  return node;
}

__device__ int table[4] = {1, 2, 3, 4};

void launchAndShow(const char* label) {
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaMemcpy(host, device, 24, cudaMemcpyDefault));
  printf("%s: %d %d %d %d %d %d\n", label, host[0], host[1], host[2], host[3], host[4], host[5]);
}

int main() {
  CHECK(cudaMalloc(&device, 24));
  CHECK(cudaMemset(device, 0, 24));
  CHECK(cudaStreamCreate(&stream));
  const auto anyWay = cudaMemcpyDefault;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddMemcpyNodeFromSymbol(&a, graph, nullptr, 0, device, table, 8, 4, anyWay));
  cudaGraphNodeParams copy = {};
  copy.type = cudaGraphNodeTypeMemcpy;
  copy.memcpy.copyParams.srcPtr = make_cudaPitchedPtr(device, 4, 4, 2);
  copy.memcpy.copyParams.dstPtr = make_cudaPitchedPtr(device + 2, 8, 8, 2);
  copy.memcpy.copyParams.extent = make_cudaExtent(4, 2, 1);
  copy.memcpy.copyParams.kind = cudaMemcpyDeviceToDevice;
  CHECK(cudaGraphAddNode(&b, graph, &a, nullptr, 1, &copy));
  CHECK(cudaGraphCreate(&second, 0));
  addKernel(second, 10);
  CHECK(cudaGraphAddChildGraphNode(&c, graph, &b, 1, second));
  CHECK(cudaGraphInstantiate(&executable, graph));
  launchAndShow("as built");
  copy.memcpy.copyParams.dstPos = make_cudaPos(4, 0, 0);
  SHOW(cudaGraphExecNodeSetParams(executable, b, &copy));
  CHECK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, a, device, table, 8, 8, anyWay));
  CHECK(cudaGraphCreate(&second, 0));
  addKernel(second, 500);
  CHECK(cudaGraphExecChildGraphNodeSetParams(executable, c, second));
  launchAndShow("edited");
  addKernel(second, 1);
  SHOW(cudaGraphExecChildGraphNodeSetParams(executable, c, second));

  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, stream>>>(device, 1);
  CHECK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0,
                                            cudaStreamSetCaptureDependencies));
  CHECK(cudaMemcpyAsync(device + 1, host, 4, cudaMemcpyHostToDevice, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaGraphNode_t roots[2];
  size_t size = 2;
  CHECK(cudaGraphGetRootNodes(graph, roots, &size));
  SHOW(size);
  cudaKernelNodeParams kernel;
  CHECK(cudaGraphKernelNodeGetParams(roots[0], &kernel));
  SHOW(kernel.func == (void*)add);
  CHECK(cudaGraphInstantiate(&executable, graph));
  host[0] = 77;
  launchAndShow("pageable memory is read at the launch");
}
