// Graphs and their edges, executable graphs, their memory, and user objects.
#include <algorithm>
#include <limits>

#include "runtime/call.h"
#include "runtime/graphs/capture.h"
#include "runtime/graphs/executable.h"
#include "runtime/graphs/nodes.h"
#include "runtime/graphs/user_object.h"
#include "runtime/machine.h"

using namespace ocelot::runtime;

namespace {

// With no array, gives the length of the list. Otherwise `count` holds the room there is.
void storeList(const std::vector<Node::Edge>& list, CUgraphNode* nodes, CUgraphEdgeData* data,
               size_t* count) {
  require(count != nullptr && (nodes != nullptr || data == nullptr));
  for (size_t i = 0; nodes != nullptr && i < *count; ++i) {
    const Node::Edge edge = i < list.size() ? list[i] : Node::Edge{};
    require(data != nullptr || isPlain(edge.data), CUDA_ERROR_LOSSY_QUERY);
    nodes[i] = edge.node != nullptr ? edge.node->handle() : nullptr;
    if (data != nullptr) data[i] = edge.data;
  }
  *count = nodes != nullptr ? std::min(*count, list.size()) : list.size();
}

void storeNodes(CUgraph graph, bool onlyRoots, CUgraphNode* nodes, size_t* count) {
  std::vector<Node::Edge> list;
  for (const std::shared_ptr<Node>& node : Graph::of(graph)->nodes()) {
    if (!onlyRoots || node->dependencies.empty()) list.push_back({node.get()});
  }
  storeList(list, nodes, nullptr, count);
}

bool isHighMark(CUgraphMem_attribute which) {
  return which == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || which == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
}

void requireReferences(unsigned count) {
  require(count > 0 && count <= unsigned{std::numeric_limits<int>::max()});
}

}  // namespace

OCELOT_API CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return driverCall(__func__, [&] {
    require(graph != nullptr && flags == 0);
    *graph = Graph::makePublished(nullptr)->handle();
  });
}

OCELOT_API CUresult cuGraphDestroy(CUgraph handle) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Graph> graph = Graph::of(handle);
    require(!graph->embedded);
    require(!isBeingCaptured(*graph), CUDA_ERROR_ILLEGAL_STATE);
    graph->retire();
  });
}

OCELOT_API CUresult cuGraphClone(CUgraph* clone, CUgraph handle) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Graph> graph = Graph::of(handle);
    require(clone != nullptr);
    require(!graph->hasState(), CUDA_ERROR_NOT_SUPPORTED);
    const std::shared_ptr<Graph> copy = graph->clone();
    copy->publish(nullptr);
    *clone = copy->handle();
  });
}

OCELOT_API CUresult cuGraphNodeFindInClone(CUgraphNode* node, CUgraphNode origin, CUgraph clone) {
  return driverCall(__func__, [&] {
    Node::of(origin);
    const auto& nodes = Graph::of(clone)->nodes();
    const auto found = std::ranges::find(nodes, origin, &Node::origin);
    require(found != nodes.end());
    required(node) = (*found)->handle();
  });
}

OCELOT_API CUresult cuGraphDestroyNode(CUgraphNode handle) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Node> node = Node::of(handle);
    node->graph.remove(*node);
  });
}

OCELOT_API CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return driverCall(__func__, [&] { required(type) = Node::of(node)->payload.type(); });
}

OCELOT_API CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return driverCall(__func__, [&] { storeNodes(graph, false, nodes, count); });
}

OCELOT_API CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return driverCall(__func__, [&] { storeNodes(graph, true, nodes, count); });
}

OCELOT_API CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to,
                                       CUgraphEdgeData* data, size_t* count) {
  return driverCall(__func__, [&] {
    require((from == nullptr) == (to == nullptr));
    std::vector<Node::Edge> sources, targets;
    for (const std::shared_ptr<Node>& node : Graph::of(graph)->nodes()) {
      sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
      targets.resize(sources.size(), {node.get()});
    }
    size_t room = required(count);
    storeList(targets, to, nullptr, &room);
    storeList(sources, from, data, count);
  });
}

OCELOT_API CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* nodes,
                                                  CUgraphEdgeData* data, size_t* count) {
  return driverCall(__func__, [&] { storeList(Node::of(node)->dependencies, nodes, data, count); });
}

OCELOT_API CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode* nodes,
                                                    CUgraphEdgeData* data, size_t* count) {
  return driverCall(__func__, [&] { storeList(Node::of(node)->dependents, nodes, data, count); });
}

OCELOT_API CUresult cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode* from,
                                              const CUgraphNode* to, const CUgraphEdgeData* data,
                                              size_t count) {
  return driverCall(__func__, [&] {
    Graph::of(handle)->connect({listOf(from, count), data}, listOf(to, count));
  });
}

OCELOT_API CUresult cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode* from,
                                                 const CUgraphNode* to, const CUgraphEdgeData*,
                                                 size_t count) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Graph> graph = Graph::of(handle);
    for (size_t i = 0; i < count; ++i) {
      graph->disconnect(graph->member(listOf(from, count)[i]), graph->member(listOf(to, count)[i]));
    }
  });
}

OCELOT_API CUresult cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned) {
  return driverCall(__func__, [&] { writeDot(*Graph::of(graph), path); });
}

OCELOT_API CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                                unsigned long long flags) {
  return driverCall(__func__, [&] {
    require(executable != nullptr && (flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) == 0);
    *executable = Executable::instantiate(*Graph::of(graph), flags);
  });
}

OCELOT_API CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                                 CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return driverCall(__func__, [&] {
    require(executable != nullptr && parameters != nullptr);
    parameters->hErrNode_out = nullptr;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    *executable = Executable::instantiate(*Graph::of(graph), parameters->flags);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  });
}

OCELOT_API CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return driverCall(__func__, [&] { Executable::of(executable)->retire(); });
}

OCELOT_API CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t* flags) {
  return driverCall(__func__, [&] { required(flags) = Executable::of(executable)->flags(); });
}

OCELOT_API CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return driverCall(__func__, [&] { Executable::of(executable)->launch(*Stream::of(stream)); });
}

// An executable is ready as soon as it is made.
OCELOT_API CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return driverCall(__func__, [&] {
    Executable::of(executable);
    forbidIfCapturing(*Stream::of(stream));
  });
}

OCELOT_API CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                                         CUgraphExecUpdateResultInfo* info) {
  return driverCall(__func__, [&] {
    required(info) = {CU_GRAPH_EXEC_UPDATE_ERROR};
    *info = Executable::of(executable)->update(*Graph::of(graph));
    require(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  });
}

OCELOT_API CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node,
                                          unsigned* enabled) {
  return driverCall(__func__,
                    [&] { required(enabled) = Executable::of(executable)->enabled(node) ? 1 : 0; });
}

OCELOT_API CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node,
                                          unsigned enabled) {
  return driverCall(__func__, [&] { Executable::of(executable)->setEnabled(node, enabled != 0); });
}

// Memory goes back as soon as no graph names it, so all that is reserved is used.
OCELOT_API CUresult cuDeviceGraphMemTrim(CUdevice device) {
  return driverCall(__func__, [&] { requireDevice(device); });
}

OCELOT_API CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which,
                                                 void* value) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    require(static_cast<unsigned>(which) <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    const GraphMemory::Totals totals = GraphMemory::totals(device);
    required(static_cast<cuuint64_t*>(value)) = isHighMark(which) ? totals.highest : totals.current;
  });
}

OCELOT_API CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which,
                                                 void* value) {
  return driverCall(__func__, [&] {
    requireDevice(device);
    require(isHighMark(which) && required(static_cast<cuuint64_t*>(value)) == 0);
    GraphMemory::resetHighest(device);
  });
}

OCELOT_API CUresult cuUserObjectCreate(CUuserObject* handle, void* argument, CUhostFn destroy,
                                       unsigned references, unsigned flags) {
  return driverCall(__func__, [&] {
    requireReferences(references);
    require(handle != nullptr && destroy != nullptr && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    const std::shared_ptr<UserObject> object = UserObject::makeListed(HostCall{destroy, argument});
    object->retain(references);
    *handle = object->handle();
  });
}

OCELOT_API CUresult cuUserObjectRetain(CUuserObject object, unsigned count) {
  return driverCall(__func__, [&] {
    requireReferences(count);
    UserObject::of(object)->retain(count);
  });
}

OCELOT_API CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return driverCall(__func__, [&] {
    requireReferences(count);
    UserObject::of(object)->release(count);
  });
}

OCELOT_API CUresult cuGraphRetainUserObject(CUgraph handle, CUuserObject objectHandle,
                                            unsigned count, unsigned flags) {
  return driverCall(__func__, [&] {
    requireReferences(count);
    require((flags & ~CU_GRAPH_USER_OBJECT_MOVE) == 0);
    const std::shared_ptr<Graph> graph = Graph::of(handle);
    const std::shared_ptr<UserObject> object = UserObject::of(objectHandle);
    if (flags != 0) object->release(count);
    graph->userObjects[object] += count;
  });
}

OCELOT_API CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  return driverCall(__func__, [&] {
    requireReferences(count);
    auto& held = Graph::of(graph)->userObjects;
    const auto found = held.find(UserObject::of(object));
    if (found == held.end()) return;  // A GPU's driver does not mind.
    require(count <= found->second);
    if ((found->second -= count) == 0) held.erase(found);
  });
}
