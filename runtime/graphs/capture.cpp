#include "runtime/graphs/capture.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "runtime/graphs/graph.h"

namespace ocelot::runtime {
namespace {

struct Capture {
  std::shared_ptr<Graph> graph;
  bool ownsGraph;
  CUstreamCaptureMode mode;
  const Stream* origin;
  cuuint64_t id;
  std::thread::id thread = std::this_thread::get_id();
  bool invalidated = false;
};

// The nodes on which a stream's next one depends.
struct Frontier {
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> edges;

  void add(const Dependencies& more) {
    for (std::size_t i = 0; i < more.nodes.size(); ++i) {
      if (std::ranges::count(nodes, more.nodes[i]) != 0) continue;
      nodes.push_back(more.nodes[i]);
      edges.push_back(more.edge(i));
    }
  }
  Dependencies view() const { return {nodes, edges.data()}; }
};

struct Membership {
  std::shared_ptr<Capture> capture;
  Frontier frontier;
};

std::recursive_mutex mutex;
std::atomic<std::size_t> capturingStreams = 0;
cuuint64_t lastCaptureId = 0;
thread_local CUstreamCaptureMode threadMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

std::map<const Stream*, Membership>& members() {
  static auto& instance = *new std::map<const Stream*, Membership>;
  return instance;
}

Membership* membershipOf(const Stream& stream) {
  const auto found = members().find(&stream);
  return found != members().end() ? &found->second : nullptr;
}

// Fails unless the stream is in a capture that is still valid.
Membership& validMembership(const Stream& stream) {
  Membership* const member = membershipOf(stream);
  require(member != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  require(!member->capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return *member;
}

Membership& enrol(const Stream& stream, std::shared_ptr<Capture> capture) {
  ++capturingStreams;
  return members()[&stream] = {std::move(capture)};
}

void dissolve(const std::shared_ptr<Capture>& capture) {
  capturingStreams -=
      std::erase_if(members(), [&](const auto& entry) { return entry.second.capture == capture; });
}

[[noreturn]] void invalidate(Capture& capture, CUresult status) {
  capture.invalidated = true;
  fail(status);
}

// Invalidates the captures of all streams that match, and fails if there are any.
template <class Matches>
void forbidWhere(CUresult status, const Matches& matches) {
  if (capturingStreams == 0) return;
  const std::lock_guard lock(mutex);
  bool any = false;
  for (const auto& [stream, member] : members()) {
    if (matches(*stream, *member.capture)) any = member.capture->invalidated = true;
  }
  require(!any, status);
}

bool takesTurnsWith(const Stream& legacy, const Stream& other) {
  return legacy.kind() == Stream::Kind::Legacy && other.kind() == Stream::Kind::Blocking &&
         &other.context() == &legacy.context();
}

void requireMode(CUstreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
}

// Whether the stream that began the capture has waited for all that the others added.
bool isJoined(const Capture& capture) {
  std::set<CUgraphNode> awaited;
  std::vector<CUgraphNode> open = membershipOf(*capture.origin)->frontier.nodes;
  while (!open.empty()) {
    const std::shared_ptr<Node> node = Node::find(open.back());
    open.pop_back();
    if (!node || !awaited.insert(node->handle()).second) continue;
    for (const Node::Edge& edge : node->dependencies) open.push_back(edge.node->handle());
  }
  return std::ranges::all_of(members(), [&](const auto& entry) {
    const auto isAwaited = [&](CUgraphNode node) { return awaited.contains(node); };
    return entry.second.capture.get() != &capture ||
           std::ranges::all_of(entry.second.frontier.nodes, isAwaited);
  });
}

CUresult verdictOn(const Capture& capture) {
  if (capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
      capture.thread != std::this_thread::get_id()) {
    return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
  }
  if (capture.invalidated) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  return isJoined(capture) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

struct ToPayload {
  Payload operator()(KernelLaunch& kernel) const { return KernelNode{std::move(kernel)}; }
  Payload operator()(Task&) const { fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED); }
  Payload operator()(NamedTask&) const { fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED); }
  Payload operator()(auto& work) const { return std::move(work); }
};

}  // namespace

struct CapturePoint {
  std::weak_ptr<Capture> capture;
  Frontier frontier;
};

void beginCapture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> into,
                  const Dependencies& after) {
  requireMode(mode);
  require(stream.kind() != Stream::Kind::Legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  const std::lock_guard lock(mutex);
  require(membershipOf(stream) == nullptr, CUDA_ERROR_ILLEGAL_STATE);
  const bool ownsGraph = into == nullptr;
  if (ownsGraph) into = Graph::makeListed();
  for (const CUgraphNode node : after.nodes) into->member(node);
  auto capture = std::make_shared<Capture>(
      Capture{std::move(into), ownsGraph, mode, &stream, ++lastCaptureId});
  enrol(stream, std::move(capture)).frontier.add(after);
}

CUgraph endCapture(Stream& stream) {
  const std::lock_guard lock(mutex);
  const Membership* const member = membershipOf(stream);
  require(member != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  const std::shared_ptr<Capture> capture = member->capture;
  if (capture->origin != &stream) invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  const CUresult verdict = verdictOn(*capture);
  dissolve(capture);
  require(verdict == CUDA_SUCCESS, verdict);
  if (capture->ownsGraph) capture->graph->publish(nullptr);
  return capture->graph->handle();
}

void abandonCapture(const Stream& stream) {
  if (capturingStreams == 0) return;
  const std::lock_guard lock(mutex);
  const Membership* const member = membershipOf(stream);
  if (member == nullptr) return;
  if (const std::shared_ptr<Capture> capture = member->capture; capture->origin == &stream) {
    dissolve(capture);
  } else {
    capturingStreams -= members().erase(&stream);
  }
}

void abandonCaptures(const Context& context) {
  const std::lock_guard lock(mutex);
  std::vector<const Stream*> leaving;
  for (const auto& [stream, member] : members()) {
    if (&stream->context() == &context) leaving.push_back(stream);
  }
  for (const Stream* stream : leaving) abandonCapture(*stream);
}

bool isCapturing(const Stream& stream) {
  if (capturingStreams == 0) return false;
  const std::lock_guard lock(mutex);
  return membershipOf(stream) != nullptr;
}

bool isBeingCaptured(const Graph& graph) {
  if (capturingStreams == 0) return false;
  const std::lock_guard lock(mutex);
  return std::ranges::any_of(
      members(), [&](const auto& entry) { return entry.second.capture->graph.get() == &graph; });
}

CaptureInfo captureInfo(const Stream& stream) {
  if (capturingStreams == 0) return {};
  const std::lock_guard lock(mutex);
  for (const auto& [other, member] : members()) {
    require(!takesTurnsWith(stream, *other), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  const Membership* const member = membershipOf(stream);
  if (member == nullptr) return {};
  const Capture& capture = *member->capture;
  if (capture.invalidated) return {CU_STREAM_CAPTURE_STATUS_INVALIDATED, capture.id};
  return {CU_STREAM_CAPTURE_STATUS_ACTIVE, capture.id, capture.graph->handle(),
          member->frontier.nodes, member->frontier.edges};
}

void updateCaptureDependencies(const Stream& stream, const Dependencies& nodes, bool replace) {
  const std::lock_guard lock(mutex);
  Membership& member = validMembership(stream);
  for (const CUgraphNode node : nodes.nodes) member.capture->graph->member(node);
  // `nodes` may be the very array that captureInfo lent.
  Frontier updated = replace ? Frontier{} : member.frontier;
  updated.add(nodes);
  member.frontier = std::move(updated);
}

CUstreamCaptureMode exchangeCaptureMode(CUstreamCaptureMode mode) {
  requireMode(mode);
  return std::exchange(threadMode, mode);
}

bool captureOperation(const Stream& stream, Operation& operation) {
  if (!isCapturing(stream)) return false;
  if (isTask(operation)) forbidIfCapturing(stream);
  captureNode(stream, std::visit(ToPayload{}, operation));
  return true;
}

void captureNode(const Stream& stream, Payload payload) {
  const std::lock_guard lock(mutex);
  Membership& member = validMembership(stream);
  const Node& node = member.capture->graph->add(std::move(payload), member.frontier.view());
  member.frontier = {{node.handle()}, {{}}};
}

std::shared_ptr<const CapturePoint> capturePoint(const Stream& stream) {
  if (!isCapturing(stream)) return nullptr;
  const std::lock_guard lock(mutex);
  const Membership& member = validMembership(stream);
  return std::make_shared<CapturePoint>(CapturePoint{member.capture, member.frontier});
}

void joinCapture(const Stream& stream, const CapturePoint& point) {
  const std::lock_guard lock(mutex);
  const std::shared_ptr<Capture> capture = point.capture.lock();
  require(capture != nullptr);
  require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (stream.kind() == Stream::Kind::Legacy)
    invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  Membership* member = membershipOf(stream);
  if (member == nullptr) member = &enrol(stream, capture);
  if (member->capture != capture) {
    member->capture->invalidated = true;
    invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  member->frontier.add(point.frontier.view());
}

void refuseCapturedEvent(const CapturePoint& point) {
  const std::lock_guard lock(mutex);
  const std::shared_ptr<Capture> capture = point.capture.lock();
  require(capture != nullptr);
  invalidate(*capture, CUDA_ERROR_CAPTURED_EVENT);
}

void forbidIfCapturing(const Stream& stream, CUresult status) {
  forbidWhere(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
              [&](const Stream& other, const Capture&) { return takesTurnsWith(stream, other); });
  forbidWhere(status, [&](const Stream& other, const Capture&) { return &other == &stream; });
}

void forbidIfCapturing(const Context& context) {
  forbidWhere(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
              [&](const Stream& other, const Capture&) { return &other.context() == &context; });
}

void forbidDuringCapture() {
  forbidWhere(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [](const Stream&, const Capture& capture) {
    if (threadMode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
    if (capture.thread == std::this_thread::get_id()) {
      return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    }
    return threadMode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  });
}

}  // namespace ocelot::runtime
