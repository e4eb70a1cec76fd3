#include "runtime/graphs/graph.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "runtime/code/launch.h"
#include "runtime/streams/announcements.h"
#include "trace/session.h"

namespace ocelot::runtime {
namespace {

// In the order of Payload's alternatives.
constexpr CUgraphNodeType kTypes[] = {
    CU_GRAPH_NODE_TYPE_EMPTY,     CU_GRAPH_NODE_TYPE_KERNEL,       CU_GRAPH_NODE_TYPE_MEMCPY,
    CU_GRAPH_NODE_TYPE_MEMSET,    CU_GRAPH_NODE_TYPE_HOST,         CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
    CU_GRAPH_NODE_TYPE_GRAPH,     CU_GRAPH_NODE_TYPE_EVENT_RECORD, CU_GRAPH_NODE_TYPE_WAIT_EVENT,
    CU_GRAPH_NODE_TYPE_MEM_ALLOC, CU_GRAPH_NODE_TYPE_MEM_FREE,     CU_GRAPH_NODE_TYPE_CONDITIONAL,
    CU_GRAPH_NODE_TYPE_KERNEL};
static_assert(std::size(kTypes) == std::variant_size_v<Payload::variant>);

bool isMemoryNode(const Payload& payload) {
  return std::holds_alternative<AllocateNode>(payload) || std::holds_alternative<FreeNode>(payload);
}

bool frees(const Payload& payload, const GraphMemory& memory) {
  const auto* const free = std::get_if<FreeNode>(&payload);
  return free != nullptr && free->memory.get() == &memory;
}

// Only a kernel has ports, and a programmatic edge leads from one of them to another kernel.
void requireEdge(const Payload& from, const Payload& to, const CUgraphEdgeData& data) {
  const bool fromKernel = from.type() == CU_GRAPH_NODE_TYPE_KERNEL;
  require(data.to_port == 0 &&
          data.from_port <= (fromKernel ? CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER : 0));
  if (data.type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT)
    return require(data.from_port != CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC);
  require(data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
          data.from_port != CU_GRAPH_KERNEL_NODE_PORT_DEFAULT &&
          to.type() == CU_GRAPH_NODE_TYPE_KERNEL);
}

void link(Node& from, Node& to, const CUgraphEdgeData& data) {
  from.dependents.push_back({&to, data});
  to.dependencies.push_back({&from, data});
}

bool eraseEdge(std::vector<Node::Edge>& edges, const Node& other) {
  return std::erase_if(edges, [&](const Node::Edge& edge) { return edge.node == &other; }) != 0;
}

}  // namespace

CUgraphNodeType Payload::type() const { return kTypes[index()]; }

std::span<std::shared_ptr<Graph>> Payload::subgraphs() {
  if (auto* const child = std::get_if<ChildNode>(this)) return {&child->graph, 1};
  if (auto* const conditional = std::get_if<ConditionalNode>(this)) return conditional->bodies;
  return {};
}

void Node::replace(Payload other) {
  require(other.index() == payload.index());
  if (auto* const fresh = std::get_if<KernelNode>(&other)) {
    // The attributes are not among the parameters.
    KernelNode& old = std::get<KernelNode>(payload);
    executive::Launch& launch = fresh->kernel.launch;
    launch.cooperative = old.kernel.launch.cooperative;
    launch.priority = old.kernel.launch.priority;
    if (!launch.cluster && launch.kernel == old.kernel.launch.kernel) {
      launch.cluster = old.kernel.launch.cluster;
    }
    fresh->attributes = old.attributes;
    revalidate(fresh->kernel);
  }
  payload = std::move(other);
}

Node& Graph::member(CUgraphNode handle) const {
  Node& node = *Node::of(handle);
  require(&node.graph == this);
  return node;
}

Node& Graph::add(Payload payload, const Dependencies& after) {
  std::vector<Node*> before;
  for (std::size_t i = 0; i < after.nodes.size(); ++i) {
    requireEdge(before.emplace_back(&member(after.nodes[i]))->payload, payload, after.edge(i));
  }
  require(std::unordered_set(before.begin(), before.end()).size() == before.size());
  if (const auto* const free = std::get_if<FreeNode>(&payload)) {
    require(std::ranges::none_of(
        nodes_, [&](const auto& node) { return frees(node->payload, *free->memory); }));
  }
  for (const std::shared_ptr<Graph>& inner : payload.subgraphs()) inner->embedded = true;

  Node& node = *nodes_.emplace_back(Node::makeListed(*this, std::move(payload)));
  if (streamsAreWatched()) node.addedAt = trace::captureHostStack();
  for (std::size_t i = 0; i < before.size(); ++i) link(*before[i], node, after.edge(i));
  return node;
}

void Graph::remove(Node& node) {
  requireEditable();
  for (const Node::Edge& edge : node.dependencies) eraseEdge(edge.node->dependents, node);
  for (const Node::Edge& edge : node.dependents) eraseEdge(edge.node->dependencies, node);
  if (auto* const conditional = std::get_if<ConditionalNode>(&node.payload)) {
    conditional->condition->hasNode = false;
  }
  std::erase(nodes_, node.shared());
}

void Graph::connect(const Dependencies& from, std::span<const CUgraphNode> to) {
  std::set<std::pair<Node*, Node*>> fresh;
  for (std::size_t i = 0; i < to.size(); ++i) {
    Node &first = member(from.nodes[i]), &second = member(to[i]);
    requireEdge(first.payload, second.payload, from.edge(i));
    require(&first != &second && fresh.emplace(&first, &second).second &&
            std::ranges::count(second.dependencies, &first, &Node::Edge::node) == 0);
  }
  for (std::size_t i = 0; i < to.size(); ++i)
    link(member(from.nodes[i]), member(to[i]), from.edge(i));
}

void Graph::disconnect(Node& from, Node& to) {
  requireEditable();
  require(eraseEdge(from.dependents, to) && eraseEdge(to.dependencies, from));
}

// Depth first from the last nodes, with a stack of its own because chains can be very long.
std::vector<Node*> Graph::sorted() const {
  std::vector<Node*> order;
  std::unordered_map<const Node*, bool> placed;
  std::vector<std::pair<Node*, std::size_t>> path;
  for (const std::shared_ptr<Node>& last : nodes_) {
    if (last->dependents.empty()) path.emplace_back(last.get(), 0);
    while (!path.empty()) {
      auto& [node, next] = path.back();
      if (next == node->dependencies.size()) {
        placed[node] = true;
        order.push_back(node);
        path.pop_back();
        continue;
      }
      Node* const dependency = node->dependencies[next++].node;
      const auto [entry, fresh] = placed.emplace(dependency, false);
      require(fresh || entry->second);
      if (fresh) path.emplace_back(dependency, 0);
    }
  }
  require(order.size() == nodes_.size());
  return order;
}

void Graph::forEachNode(const std::function<void(Node&)>& visit) const {
  for (const std::shared_ptr<Node>& node : nodes_) {
    visit(*node);
    for (const std::shared_ptr<Graph>& inner : node->payload.subgraphs()) inner->forEachNode(visit);
  }
}

bool Graph::hasState() const {
  bool found = false;
  forEachNode([&](Node& node) {
    found |= isMemoryNode(node.payload) || std::holds_alternative<ConditionalNode>(node.payload);
  });
  return found;
}

std::shared_ptr<Graph> Graph::clone() const {
  std::shared_ptr<Graph> copy = makeListed();
  copy->conditions = conditions;
  copy->userObjects = userObjects;
  std::unordered_map<const Node*, Node*> twins;
  for (const std::shared_ptr<Node>& node : nodes_) {
    Node& twin = *copy->nodes_.emplace_back(Node::makeListed(*copy, node->payload));
    for (std::shared_ptr<Graph>& inner : twin.payload.subgraphs()) {
      inner = inner->clone();
      inner->embedded = true;
    }
    twin.origin = node->handle();
    twin.addedAt = node->addedAt;
    twins[node.get()] = &twin;
  }
  for (const std::shared_ptr<Node>& node : nodes_) {
    for (const Node::Edge& edge : node->dependencies) {
      link(*twins[edge.node], *twins[node.get()], edge.data);
    }
  }
  return copy;
}

// Nothing may be taken from a graph that has memory nodes.
void Graph::requireEditable() const {
  require(
      std::ranges::none_of(nodes_, [](const auto& node) { return isMemoryNode(node->payload); }),
      CUDA_ERROR_NOT_SUPPORTED);
}

}  // namespace ocelot::runtime
