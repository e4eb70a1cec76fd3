#include "runtime/graphs/executable.h"

#include <algorithm>

#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/streams/announcements.h"

namespace ocelot::runtime {
namespace {

using UpdateInfo = CUgraphExecUpdateResultInfo;

bool isOneRow(const Extent& extent) { return extent.height == 1 && extent.depth == 1; }

// Unless it is one row, a copy cannot change at all, and a fill only in its address and value.
bool mayBecome(const Payload& old, const Payload& fresh) {
  if (old.index() != fresh.index()) return true;  // That is judged elsewhere.
  if (const auto* const a = std::get_if<Copy>(&old)) {
    const Copy& b = std::get<Copy>(fresh);
    return (isOneRow(a->extent) && isOneRow(b.extent)) ||
           (a->extent == b.extent && a->destination == b.destination && a->source == b.source);
  }
  if (const auto* const a = std::get_if<Fill>(&old)) {
    const Fill& b = std::get<Fill>(fresh);
    return (isOneRow(a->extent) && isOneRow(b.extent)) ||
           (a->extent == b.extent && a->destination.pitch == b.destination.pitch);
  }
  return true;
}

std::optional<int> priorityOf(cuuint64_t flags, int ofStream) {
  const bool byNode = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0;
  return byNode ? std::nullopt : std::optional(ofStream);
}

UpdateInfo inherit(const Graph& old, Graph& fresh);

UpdateInfo inheritNode(Node& old, Node& fresh, const std::unordered_map<Node*, Node*>& oldOf) {
  if (old.payload.type() != fresh.payload.type()) {
    return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, fresh.origin};
  }
  const auto oldInner = old.payload.subgraphs(), freshInner = fresh.payload.subgraphs();
  const auto paired = [&](const Node::Edge& a, const Node::Edge& b) {
    return a.node == oldOf.at(b.node);
  };
  if (!std::ranges::equal(old.dependencies, fresh.dependencies, paired) ||
      oldInner.size() != freshInner.size()) {
    return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, fresh.origin};
  }
  if (!mayBecome(old.payload, fresh.payload)) {
    return {CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, fresh.origin};
  }
  for (std::size_t i = 0; i < oldInner.size(); ++i) {
    const UpdateInfo info = inherit(*oldInner[i], *freshInner[i]);
    if (info.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return info;
  }
  fresh.origin = old.origin;
  fresh.enabled = old.enabled;
  return {};
}

// Pairs the nodes of a new clone with the old ones, whose names and switches they take over.
UpdateInfo inherit(const Graph& old, Graph& fresh) {
  const std::vector<Node*> oldNodes = old.sorted(), freshNodes = fresh.sorted();
  if (oldNodes.size() != freshNodes.size()) return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  std::unordered_map<Node*, Node*> oldOf;
  for (std::size_t i = 0; i < oldNodes.size(); ++i) {
    oldOf[freshNodes[i]] = oldNodes[i];
    const UpdateInfo info = inheritNode(*oldNodes[i], *freshNodes[i], oldOf);
    if (info.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return info;
  }
  return {};
}

}  // namespace

Executable::Executable(const Graph& graph, cuuint64_t flags)
    : flags_(flags),
      graph_(graph.clone()),
      plan_(std::in_place, *graph_, priorityOf(flags, kLeastPriority)) {
  index();
}

CUgraphExec Executable::instantiate(Graph& graph, cuuint64_t flags) {
  Context::current();
  forbidDuringCapture();
  constexpr cuuint64_t kKnown =
      CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD |
      CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
  constexpr cuuint64_t kExclusive =
      CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
  require((flags & ~kKnown) == 0 && (flags & kExclusive) != kExclusive);
  require(graph.instance.expired() || !graph.hasState(), CUDA_ERROR_NOT_SUPPORTED);
  const std::shared_ptr<Executable> executable =
      makePublished(nullptr, graph, flags & ~cuuint64_t{CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD});
  graph.instance = executable;
  return executable->handle();
}

// Launches of one executable never overlap, whatever their streams.
void Executable::launch(Stream& stream) {
  forbidIfCapturing(stream);
  {
    const std::lock_guard lock(mutex_);
    const std::optional<int> priority =
        priorityOf(flags_, stream.attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority);
    if (!plan_ || plan_->priority() != priority) plan_.emplace(*graph_, priority);
    if (!lastLaunch_.reached()) stream.waitFor(lastLaunch_);
    if (lastPoint_) announceOrder(lastPoint_->party(), stream.party());
    plan_->submit(stream, (flags_ & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0);
    lastLaunch_ = stream.end();
    lastPoint_ = Point::after(stream.party());
  }
  stream.blockIfConfigured();
}

void Executable::replace(CUgraphNode origin, Payload payload) {
  const std::lock_guard lock(mutex_);
  Node& node = nodeFor(origin);
  require(mayBecome(node.payload, payload));
  const auto* const child = std::get_if<ChildNode>(&payload);
  if (child != nullptr) {
    const UpdateInfo info = inherit(*node.as<ChildNode>().graph, *child->graph);
    require(info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS);
  }
  node.replace(std::move(payload));
  if (child != nullptr) index();
  plan_.reset();
}

bool Executable::enabled(CUgraphNode origin) {
  const std::lock_guard lock(mutex_);
  return switchableNodeFor(origin).enabled;
}

void Executable::setEnabled(CUgraphNode origin, bool enabled) {
  const std::lock_guard lock(mutex_);
  switchableNodeFor(origin).enabled = enabled;
  plan_.reset();
}

CUgraphExecUpdateResultInfo Executable::update(const Graph& graph) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Graph> fresh = graph.clone();
  const UpdateInfo info = inherit(*graph_, *fresh);
  if (info.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return info;
  plan_ = Plan(*fresh, priorityOf(flags_, kLeastPriority));
  graph_ = std::move(fresh);
  index();
  return info;
}

void Executable::index() {
  byOrigin_.clear();
  graph_->forEachNode([&](Node& node) { byOrigin_[node.origin] = &node; });
}

Node& Executable::nodeFor(CUgraphNode origin) const {
  const auto found = byOrigin_.find(origin);
  require(found != byOrigin_.end());
  return *found->second;
}

Node& Executable::switchableNodeFor(CUgraphNode origin) const {
  Node& node = nodeFor(origin);
  const CUgraphNodeType type = node.payload.type();
  require(type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
          type == CU_GRAPH_NODE_TYPE_MEMSET);
  return node;
}

}  // namespace ocelot::runtime
