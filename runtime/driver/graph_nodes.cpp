// The calls that add, read and change each type of node.
#include <cstring>

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/executable.h"
#include "runtime/graphs/nodes.h"
#include "runtime/textures/array_copies.h"

using namespace ocelot::runtime;

// Defines the calls that add a node, change it, and change it in an executable graph.
#define NODE_CALLS(add, set, setInExecutable, Given, payload)                                  \
  OCELOT_API CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,          \
                          size_t count, Given given) {                                         \
    return driverCall(__func__, [&] { addNode(node, graph, after, count, payload); });         \
  }                                                                                            \
  OCELOT_API CUresult set(CUgraphNode node, Given given) {                                     \
    return driverCall(__func__, [&] { Node::of(node)->replace(payload); });                    \
  }                                                                                            \
  OCELOT_API CUresult setInExecutable(CUgraphExec executable, CUgraphNode node, Given given) { \
    return driverCall(__func__, [&] { Executable::of(executable)->replace(node, payload); });  \
  }

// The same for the types whose calls also name a context. The addresses tell the device.
#define NODE_CALLS_WITH_CONTEXT(add, set, setInExecutable, Given)                                  \
  OCELOT_API CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,              \
                          size_t count, Given given, CUcontext) {                                  \
    return driverCall(__func__,                                                                    \
                      [&] { addNode(node, graph, after, count, payloadOf(required(given))); });    \
  }                                                                                                \
  OCELOT_API CUresult set(CUgraphNode node, Given given) {                                         \
    return driverCall(__func__, [&] { Node::of(node)->replace(payloadOf(required(given))); });     \
  }                                                                                                \
  OCELOT_API CUresult setInExecutable(CUgraphExec executable, CUgraphNode node, Given given,       \
                                      CUcontext) {                                                 \
    return driverCall(                                                                             \
        __func__, [&] { Executable::of(executable)->replace(node, payloadOf(required(given))); }); \
  }

// clang-format off
NODE_CALLS(cuGraphAddKernelNode, cuGraphKernelNodeSetParams, cuGraphExecKernelNodeSetParams,
           const CUDA_KERNEL_NODE_PARAMS_v1*, payloadOf(required(given)))
NODE_CALLS(cuGraphAddKernelNode_v2, cuGraphKernelNodeSetParams_v2,
           cuGraphExecKernelNodeSetParams_v2, const CUDA_KERNEL_NODE_PARAMS_v2*,
           payloadOf(required(given)))
NODE_CALLS(cuGraphAddHostNode, cuGraphHostNodeSetParams, cuGraphExecHostNodeSetParams,
           const CUDA_HOST_NODE_PARAMS*, payloadOf(required(given)))
NODE_CALLS(cuGraphAddBatchMemOpNode, cuGraphBatchMemOpNodeSetParams,
           cuGraphExecBatchMemOpNodeSetParams, const CUDA_BATCH_MEM_OP_NODE_PARAMS*,
           payloadOf(required(given)))
NODE_CALLS(cuGraphAddEventRecordNode, cuGraphEventRecordNodeSetEvent,
           cuGraphExecEventRecordNodeSetEvent, CUevent, EventRecordNode{Event::of(given)})
NODE_CALLS(cuGraphAddEventWaitNode, cuGraphEventWaitNodeSetEvent,
           cuGraphExecEventWaitNodeSetEvent, CUevent, EventWaitNode{Event::of(given)})
NODE_CALLS_WITH_CONTEXT(cuGraphAddMemcpyNode, cuGraphMemcpyNodeSetParams,
                        cuGraphExecMemcpyNodeSetParams, const CUDA_MEMCPY3D*)
NODE_CALLS_WITH_CONTEXT(cuGraphAddMemsetNode, cuGraphMemsetNodeSetParams,
                        cuGraphExecMemsetNodeSetParams, const CUDA_MEMSET_NODE_PARAMS*)
// clang-format on

OCELOT_API CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                      const CUgraphEdgeData* edges, size_t count,
                                      CUgraphNodeParams* parameters) {
  return driverCall(__func__, [&] {
    require(node != nullptr);
    *node =
        addNode(*Graph::of(graph), {listOf(after, count), edges}, required(parameters)).handle();
  });
}

OCELOT_API CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                   size_t count, CUgraphNodeParams* parameters) {
  return driverCall(
      __func__, [&] { return cuGraphAddNode_v2(node, graph, after, nullptr, count, parameters); });
}

OCELOT_API CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  return driverCall(__func__, [&] { Node::of(node)->replace(payloadOf(required(parameters))); });
}

OCELOT_API CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             CUgraphNodeParams* parameters) {
  return driverCall(__func__, [&] {
    Executable::of(executable)->replace(node, payloadOf(required(parameters)));
  });
}

OCELOT_API CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                        size_t count) {
  return driverCall(__func__, [&] { addNode(node, graph, after, count, EmptyNode{}); });
}

OCELOT_API CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph,
                                             const CUgraphNode* after, size_t count,
                                             CUgraph child) {
  return driverCall(__func__, [&] { addNode(node, graph, after, count, childPayload(child)); });
}

OCELOT_API CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                       CUgraph child) {
  return driverCall(__func__,
                    [&] { Executable::of(executable)->replace(node, childPayload(child)); });
}

OCELOT_API CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph,
                                           const CUgraphNode* after, size_t count,
                                           CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  return driverCall(__func__, [&] {
    CUDA_MEM_ALLOC_NODE_PARAMS& p = required(parameters);
    addNode(node, graph, after, count,
            allocationPayload(p.poolProps, listOf(p.accessDescs, p.accessDescCount), p.bytesize,
                              p.dptr));
  });
}

OCELOT_API CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph,
                                          const CUgraphNode* after, size_t count,
                                          CUdeviceptr address) {
  return driverCall(
      __func__, [&] { addNode(node, graph, after, count, FreeNode{GraphMemory::at(address)}); });
}

OCELOT_API CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph,
                                                   CUcontext, unsigned initial, unsigned flags) {
  return driverCall(__func__, [&] {
    require(handle != nullptr && (flags & ~CU_GRAPH_COND_ASSIGN_DEFAULT) == 0);
    const auto condition =
        Condition::makeListed(flags != 0 ? std::optional(initial) : std::nullopt);
    Graph::of(graph)->conditions.push_back(condition);
    *handle = addressOf(condition->handle());
  });
}

OCELOT_API CUresult cuGraphKernelNodeGetParams(CUgraphNode node,
                                               CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  return driverCall(__func__,
                    [&] { required(parameters) = parametersOf(Node::of(node)->as<KernelNode>()); });
}

OCELOT_API CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node,
                                                  CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  return driverCall(__func__, [&] {
    const CUDA_KERNEL_NODE_PARAMS_v1 common = parametersOf(Node::of(node)->as<KernelNode>());
    required(parameters) = {.ctx = Context::current().handle()};
    std::memcpy(parameters, &common, sizeof common);
  });
}

OCELOT_API CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* parameters) {
  return driverCall(__func__,
                    [&] { required(parameters) = describeCopy(Node::of(node)->as<Copy>()); });
}

OCELOT_API CUresult cuGraphMemsetNodeGetParams(CUgraphNode node,
                                               CUDA_MEMSET_NODE_PARAMS* parameters) {
  return driverCall(__func__, [&] {
    const auto& [to, extent, value, elementBytes] = Node::of(node)->as<Fill>();
    if (extent.depth > 1) failUnsupported("reading a captured 3D fill");
    required(parameters) = {
        to.address, to.pitch, value, elementBytes, extent.width / elementBytes, extent.height};
  });
}

OCELOT_API CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* parameters) {
  return driverCall(__func__, [&] {
    const HostCall& call = Node::of(node)->as<HostCall>();
    required(parameters) = {call.function, call.argument};
  });
}

OCELOT_API CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode node,
                                                   CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return driverCall(__func__, [&] {
    auto& steps = Node::of(node)->as<WordOperations>().steps;
    required(parameters) = {Context::current().handle(), static_cast<unsigned>(steps.size()),
                            steps.data()};
  });
}

OCELOT_API CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* graph) {
  return driverCall(__func__,
                    [&] { required(graph) = Node::of(node)->as<ChildNode>().graph->handle(); });
}

OCELOT_API CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return driverCall(
      __func__, [&] { required(event) = Node::of(node)->as<EventRecordNode>().event->handle(); });
}

OCELOT_API CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return driverCall(__func__,
                    [&] { required(event) = Node::of(node)->as<EventWaitNode>().event->handle(); });
}

OCELOT_API CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node,
                                                 CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  return driverCall(__func__, [&] {
    const GraphMemory& memory = *Node::of(node)->as<AllocateNode>().memory;
    required(parameters) = {
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, static_cast<int>(memory.device())}},
        .bytesize = memory.size(),
        .dptr = memory.address()};
  });
}

OCELOT_API CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return driverCall(__func__,
                    [&] { required(address) = Node::of(node)->as<FreeNode>().memory->address(); });
}

OCELOT_API CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID which,
                                                  CUkernelNodeAttrValue* value) {
  return driverCall(
      __func__, [&] { required(value) = attributeOf(Node::of(node)->as<KernelNode>(), which); });
}

OCELOT_API CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID which,
                                                  const CUkernelNodeAttrValue* value) {
  return driverCall(
      __func__, [&] { setAttribute(Node::of(node)->as<KernelNode>(), which, required(value)); });
}

OCELOT_API CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  return driverCall(__func__, [&] {
    const KernelNode source = Node::of(from)->as<KernelNode>();
    KernelNode& target = Node::of(to)->as<KernelNode>();
    target.attributes = source.attributes;
    for (const auto which : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                             CU_LAUNCH_ATTRIBUTE_PRIORITY}) {
      setAttribute(target, which, attributeOf(source, which));
    }
  });
}
