// A graph as the application builds it. As in CUDA, one thread at a time may use it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "runtime/graphs/condition.h"
#include "runtime/memory/graph_memory.h"
#include "runtime/streams/event.h"

namespace ocelot::runtime {

class Graph;
class UserObject;

struct EmptyNode {};

struct KernelNode {
  KernelLaunch kernel;
  std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes;  // As set on the node.
  std::vector<void*> arguments;  // Lent to the application when it reads the parameters.
};

struct ChildNode {
  std::shared_ptr<Graph> graph;
};

struct EventRecordNode {
  std::shared_ptr<Event> event;
};

struct EventWaitNode {
  std::shared_ptr<Event> event;
};

struct AllocateNode {
  std::shared_ptr<GraphMemory> memory;
};

struct FreeNode {
  std::shared_ptr<GraphMemory> memory;
};

struct ConditionalNode {
  std::shared_ptr<Condition> condition;
  CUgraphConditionalNodeType type;
  std::vector<std::shared_ptr<Graph>> bodies;
  std::vector<CUgraph> bodyHandles;  // Lent to the application.
};

struct Payload : std::variant<EmptyNode, KernelNode, Copy, Fill, HostCall, WordOperations,
                              ChildNode, EventRecordNode, EventWaitNode, AllocateNode, FreeNode,
                              ConditionalNode, LibraryCall> {
  using variant::variant;

  CUgraphNodeType type() const;
  // The graphs inside a child or conditional node.
  std::span<std::shared_ptr<Graph>> subgraphs();
};

class Node final : public Handled<Node, CUgraphNode, CUDA_ERROR_INVALID_VALUE> {
 public:
  struct Edge {
    Node* node;
    CUgraphEdgeData data;
  };

  Node(Graph& owner, Payload given) : graph(owner), payload(std::move(given)) {}

  template <class Kind>
  Kind& as() {
    require(std::holds_alternative<Kind>(payload));
    return std::get<Kind>(payload);
  }
  // By a payload of the same type.
  void replace(Payload other);

  Graph& graph;
  Payload payload;
  std::vector<Edge> dependencies, dependents;
  CUgraphNode origin = nullptr;  // The node of which this is a clone.
  bool enabled = true;
  HostStack addedAt;  // Empty unless a generator watches streams.
};

// An edge that is a full dependency. Here the others are too.
inline bool isPlain(const CUgraphEdgeData& data) {
  return (data.from_port | data.to_port | data.type) == 0;
}

// Nodes with, if it is not null, the data of an edge from each.
struct Dependencies {
  std::span<const CUgraphNode> nodes;
  const CUgraphEdgeData* data = nullptr;

  CUgraphEdgeData edge(std::size_t index) const {
    return data != nullptr ? data[index] : CUgraphEdgeData{};
  }
};

class Graph final : public Handled<Graph, CUgraph, CUDA_ERROR_INVALID_VALUE> {
 public:
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }
  // Fails unless the node is one of this graph's.
  Node& member(CUgraphNode handle) const;

  Node& add(Payload payload, const Dependencies& after);
  void remove(Node& node);
  // Adds an edge from each node to the one at the same place in `to`: all of them, or none.
  void connect(const Dependencies& from, std::span<const CUgraphNode> to);
  void disconnect(Node& from, Node& to);

  // Each node after its dependencies, in an order that depends on the shape of the graph alone, and
  // on the order in which its last nodes and its edges were added. Fails if there is a cycle.
  std::vector<Node*> sorted() const;
  // Includes the nodes of subgraphs.
  void forEachNode(const std::function<void(Node&)>& visit) const;
  // A graph with memory or conditional nodes cannot be cloned, or instantiated twice at once.
  bool hasState() const;
  // A deep copy, whose nodes know their origins.
  std::shared_ptr<Graph> clone() const;

  bool embedded = false;  // A node owns it.
  std::vector<std::shared_ptr<Condition>> conditions;
  std::map<std::shared_ptr<UserObject>, std::uint64_t> userObjects;  // With the references held.
  std::weak_ptr<Object> instance;

 private:
  void requireEditable() const;

  std::vector<std::shared_ptr<Node>> nodes_;
};

}  // namespace ocelot::runtime
