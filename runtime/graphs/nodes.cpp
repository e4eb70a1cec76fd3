#include "runtime/graphs/nodes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/call.h"
#include "runtime/code/launch.h"
#include "runtime/code/library.h"
#include "runtime/memory/pool.h"
#include "runtime/memory/transfer.h"
#include "runtime/streams/word_operations.h"
#include "runtime/textures/array_copies.h"

namespace ocelot::runtime {
namespace {

constexpr unsigned kMostSwitchBodies = 1U << 16;

template <class Parameters>
Payload kernelPayload(const Parameters& p, const void* function) {
  return KernelNode{makeLaunch({function,
                                {p.gridDimX, p.gridDimY, p.gridDimZ},
                                {p.blockDimX, p.blockDimY, p.blockDimZ},
                                p.sharedMemBytes,
                                p.kernelParams,
                                p.extra})};
}

// The later forms of a description have more fields behind the same ones.
template <class Earlier, class Later>
Earlier prefixOf(const Later& later) {
  static_assert(sizeof(Earlier) <= sizeof(Later));
  Earlier earlier;
  std::memcpy(&earlier, &later, sizeof earlier);
  return earlier;
}

Node& addConditional(Graph& graph, const Dependencies& after, CUDA_CONDITIONAL_NODE_PARAMS& p) {
  ConditionalNode payload{Condition::of(pointerTo(p.handle)), p.type};
  const unsigned most = p.type == CU_GRAPH_COND_TYPE_WHILE ? 1
                        : p.type == CU_GRAPH_COND_TYPE_IF  ? 2
                                                           : kMostSwitchBodies;
  require(static_cast<unsigned>(p.type) <= CU_GRAPH_COND_TYPE_SWITCH);
  require(!payload.condition->hasNode && p.size >= 1 && p.size <= most);
  for (unsigned i = 0; i < p.size; ++i) {
    payload.bodyHandles.push_back(payload.bodies.emplace_back(Graph::makeListed())->handle());
  }
  Node& node = graph.add(std::move(payload), after);
  ConditionalNode& added = node.as<ConditionalNode>();
  added.condition->hasNode = true;
  p.phGraph_out = added.bodyHandles.data();
  return node;
}

Node& adoptChild(Graph& graph, const Dependencies& after, CUgraph handle) {
  const std::shared_ptr<Graph> child = Graph::of(handle);
  bool containsParent = child.get() == &graph;
  child->forEachNode([&](Node& node) {
    for (const auto& inner : node.payload.subgraphs()) containsParent |= inner.get() == &graph;
  });
  require(!child->embedded && !containsParent);
  Node& node = graph.add(ChildNode{child}, after);
  child->retire();
  child->list();
  return node;
}

// The runtime knows a kernel by its host function, if it has one.
const void* nameOf(const KernelLaunch& kernel) {
  if (thisCall().face == Face::Driver) return kernel.function->handle();
  const std::shared_ptr<LibraryKernel> named = LibraryKernel::find(kernel.namedBy);
  return named && named->hostFunction != nullptr ? named->hostFunction.load() : kernel.namedBy;
}

void requireAttribute(CUlaunchAttributeID which) {
  constexpr CUlaunchAttributeID kNotOfNodes[] = {
      CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
      CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT,
      CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT};
  require(which > CU_LAUNCH_ATTRIBUTE_IGNORE && which < CU_LAUNCH_ATTRIBUTE_MAX &&
          std::ranges::count(kNotOfNodes, which) == 0);
}

}  // namespace

Payload payloadOf(const CUDA_KERNEL_NODE_PARAMS_v1& p) { return kernelPayload(p, p.func); }

Payload payloadOf(const CUDA_KERNEL_NODE_PARAMS_v2& p) {
  return kernelPayload(p, p.func != nullptr ? static_cast<const void*>(p.func) : p.kern);
}

Payload payloadOf(const Copy& copy) {
  validate(copy);
  return copy;
}

Payload payloadOf(const CUDA_MEMCPY3D& parameters) { return payloadOf(copyFrom(parameters)); }

Payload payloadOf(const CUDA_MEMSET_NODE_PARAMS& p) {
  const Fill fill = planarFill(p.dst, p.pitch, p.value, p.elementSize, p.width, p.height);
  validate(fill);
  return fill;
}

Payload payloadOf(const CUDA_HOST_NODE_PARAMS& parameters) {
  require(parameters.fn != nullptr);
  return HostCall{parameters.fn, parameters.userData};
}

Payload payloadOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& parameters) {
  require(parameters.flags == 0);
  return makeWordOperations(listOf(parameters.paramArray, parameters.count));
}

Payload childPayload(CUgraph handle) {
  const std::shared_ptr<Graph> child = Graph::of(handle);
  require(!child->hasState(), CUDA_ERROR_NOT_SUPPORTED);
  std::shared_ptr<Graph> copy = child->clone();
  copy->embedded = true;
  return ChildNode{std::move(copy)};
}

Payload allocationPayload(const CUmemPoolProps& properties, std::span<const CUmemAccessDesc> peers,
                          std::size_t bytes, CUdeviceptr& address) {
  const Location location = locationOf(properties.location, properties.allocType);
  require(location.kind == AllocationKind::Device &&
          properties.handleTypes == CU_MEM_HANDLE_TYPE_NONE);
  auto rights = executive::AccessRights::only(location.device);
  for (const CUmemAccessDesc& peer : peers) {
    require(!isHost(peer.location));
    if (peer.location.id != location.device) grant(rights, peer.location.id, peer.flags);
  }
  std::shared_ptr<GraphMemory> memory = GraphMemory::create(bytes, location.device, rights);
  address = memory->address();
  return AllocateNode{std::move(memory)};
}

Payload payloadOf(const CUgraphNodeParams& p) {
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_EMPTY: return EmptyNode{};
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return payloadOf(prefixOf<CUDA_KERNEL_NODE_PARAMS_v2>(p.kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY: return payloadOf(p.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: return payloadOf(prefixOf<CUDA_MEMSET_NODE_PARAMS>(p.memset));
    case CU_GRAPH_NODE_TYPE_HOST: return payloadOf(prefixOf<CUDA_HOST_NODE_PARAMS>(p.host));
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return payloadOf(prefixOf<CUDA_BATCH_MEM_OP_NODE_PARAMS>(p.memOp));
    case CU_GRAPH_NODE_TYPE_GRAPH: return childPayload(p.graph.graph);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return EventRecordNode{Event::of(p.eventRecord.event)};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return EventWaitNode{Event::of(p.eventWait.event)};
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: failUnsupported("a node for external semaphores");
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

Node& addNode(Graph& graph, const Dependencies& after, CUgraphNodeParams& p) {
  if (p.type == CU_GRAPH_NODE_TYPE_GRAPH &&
      p.graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE) {
    return adoptChild(graph, after, p.graph.graph);
  }
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return addConditional(graph, after, p.conditional);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return graph.add(
          allocationPayload(p.alloc.poolProps, listOf(p.alloc.accessDescs, p.alloc.accessDescCount),
                            p.alloc.bytesize, p.alloc.dptr),
          after);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return graph.add(FreeNode{GraphMemory::at(p.free.dptr)}, after);
    default: return graph.add(payloadOf(p), after);
  }
}

void addNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, std::size_t count,
             Payload payload) {
  require(node != nullptr);
  *node = Graph::of(graph)->add(std::move(payload), {listOf(dependencies, count)}).handle();
}

CUDA_KERNEL_NODE_PARAMS_v1 parametersOf(KernelNode& node) {
  executive::Launch& launch = node.kernel.launch;
  node.arguments.clear();
  for (const auto& parameter : launch.kernel->parameters) {
    node.arguments.push_back(launch.parameters.data() + parameter.offset);
  }
  const Dim3 &grid = launch.grid, &block = launch.block;
  return {std::bit_cast<CUfunction>(nameOf(node.kernel)),
          grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          launch.dynamicSharedBytes,
          node.arguments.data()};
}

CUlaunchAttributeValue attributeOf(const KernelNode& node, CUlaunchAttributeID which) {
  requireAttribute(which);
  const executive::Launch& launch = node.kernel.launch;
  if (which == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) return {.cooperative = launch.cooperative ? 1 : 0};
  if (which == CU_LAUNCH_ATTRIBUTE_PRIORITY) return {.priority = launch.priority};
  if (which == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && launch.cluster) {
    return {.clusterDim = {launch.cluster->x, launch.cluster->y, launch.cluster->z}};
  }
  const auto found = node.attributes.find(which);
  return found != node.attributes.end() ? found->second : defaultAttribute(which);
}

void setAttribute(KernelNode& node, CUlaunchAttributeID which,
                  const CUlaunchAttributeValue& value) {
  requireAttribute(which);
  KernelLaunch changed = node.kernel;
  applyAttribute(changed.launch, {.id = which, .value = value});
  revalidate(changed);
  node.kernel = std::move(changed);
  node.attributes[which] = value;
}

}  // namespace ocelot::runtime
