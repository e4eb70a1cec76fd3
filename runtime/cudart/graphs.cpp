// The calls on graphs whose parameters differ from the driver's.
#include "runtime/cudart/face.h"
#include "runtime/graphs/executable.h"
#include "runtime/graphs/nodes.h"
#include "runtime/textures/array_copies.h"

using namespace ocelot::runtime;

namespace {

// Only a copy is laid out differently.
CUgraphNodeParams driverFormOf(const cudaGraphNodeParams& parameters) {
  auto converted = asTwin<CUgraphNodeParams>(parameters);
  if (parameters.type == cudaGraphNodeTypeMemcpy) {
    converted.memcpy = {.copyParams = ocelot::runtime::driverFormOf(parameters.memcpy.copyParams)};
  }
  return converted;
}

}  // namespace

// Defines the calls that add a node, change it, and change it in an executable graph.
#define NODE_CALLS(Type, Form, description, ...)                                                   \
  OCELOT_API cudaError_t cudaGraphAdd##Type##Node##Form(cudaGraphNode_t* node, cudaGraph_t graph,  \
                                                        const cudaGraphNode_t* after,              \
                                                        size_t count, __VA_ARGS__) {               \
    return runtimeCall(__func__,                                                                   \
                       [&] { addNode(node, graph, after, count, payloadOf(description)); });       \
  }                                                                                                \
  OCELOT_API cudaError_t cudaGraph##Type##NodeSetParams##Form(cudaGraphNode_t node, __VA_ARGS__) { \
    return runtimeCall(__func__, [&] { Node::of(node)->replace(payloadOf(description)); });        \
  }                                                                                                \
  OCELOT_API cudaError_t cudaGraphExec##Type##NodeSetParams##Form(                                 \
      cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__) {                             \
    return runtimeCall(                                                                            \
        __func__, [&] { Executable::of(executable)->replace(node, payloadOf(description)); });     \
  }

// clang-format off
NODE_CALLS(Memcpy, , driverFormOf(required(given)), const cudaMemcpy3DParms* given)
NODE_CALLS(Memcpy, 1D, copyOf(to, from, bytes, kind),
           void* to, const void* from, size_t bytes, cudaMemcpyKind kind)
NODE_CALLS(Memcpy, ToSymbol, copyToSymbol(symbol, from, bytes, offset, kind),
           const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)
NODE_CALLS(Memcpy, FromSymbol, copyFromSymbol(to, symbol, bytes, offset, kind),
           void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind)
NODE_CALLS(Memset, , asTwin<CUDA_MEMSET_NODE_PARAMS>(required(given)),
           const cudaMemsetParams* given)
// clang-format on

OCELOT_API cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node,
                                                    cudaMemcpy3DParms* parameters) {
  return runtimeCall(__func__, [&] {
    required(parameters) = runtimeFormOf(describeCopy(Node::of(node)->as<Copy>()));
  });
}

OCELOT_API cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after,
                                        const cudaGraphEdgeData* edges, size_t count,
                                        cudaGraphNodeParams* parameters) {
  return runtimeCall(__func__, [&] {
    CUgraphNodeParams converted = driverFormOf(required(parameters));
    check(cuGraphAddNode_v2, node, graph, after, edges, count, &converted);
    if (converted.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      parameters->alloc.dptr = pointerTo(converted.alloc.dptr);
    } else if (converted.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
    }
  });
}

OCELOT_API cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node,
                                              cudaGraphNodeParams* parameters) {
  return runtimeCall(
      __func__, [&] { Node::of(node)->replace(payloadOf(driverFormOf(required(parameters)))); });
}

OCELOT_API cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                  cudaGraphNodeParams* parameters) {
  return runtimeCall(__func__, [&] {
    Executable::of(executable)->replace(node, payloadOf(driverFormOf(required(parameters))));
  });
}

OCELOT_API cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle,
                                                        cudaGraph_t graph, unsigned initial,
                                                        unsigned flags) {
  return runtimeCall(__func__, [&] {
    check(cuGraphConditionalHandleCreate, handle, graph, CUcontext{}, initial, flags);
  });
}
