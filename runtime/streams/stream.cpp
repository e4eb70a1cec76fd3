#include "runtime/streams/stream.h"

#include <algorithm>

#include "executive/attachments.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/streams/announcements.h"

namespace ocelot::runtime {
namespace {

constexpr CUlaunchAttributeID kStreamAttributes[] = {
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
    CU_LAUNCH_ATTRIBUTE_PRIORITY, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};

void requireStreamAttribute(CUlaunchAttributeID which) {
  require(std::ranges::count(kStreamAttributes, which) != 0);
}

}  // namespace

Stream::Stream(std::shared_ptr<Context> context, Kind kind, int priority)
    : context_(std::move(context)),
      kind_(kind),
      queue_(std::make_shared<WorkQueue>(context_->error())) {
  for (const CUlaunchAttributeID which : kStreamAttributes)
    attributes_[which] = defaultAttribute(which);
  setAttribute(CU_LAUNCH_ATTRIBUTE_PRIORITY, {.priority = priority});
}

Stream::~Stream() { announceEnd(party()); }

std::shared_ptr<Stream> Stream::of(CUstream handle) {
  if (handle == nullptr) {
    handle = thisCall().perThreadStream ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
  if (handle == CU_STREAM_LEGACY) return Context::current().legacyStream();
  if (handle == CU_STREAM_PER_THREAD) return Context::current().perThreadStream();
  std::shared_ptr<Stream> stream = Handled::of(handle);
  stream->context().requireUsable();
  return stream;
}

void Stream::submit(Operation operation) {
  if (captureOperation(*this, operation)) return;
  const WorkTag tag = takeTurn(operation);
  queue_->push(std::move(operation), tag);
}

void Stream::run(Operation operation, bool promised) {
  const WorkTag tag = takeTurn(operation);
  if (promised) announceWait(party());
  const Marker done{queue_, queue_->pushOrRun(std::move(operation), tag)};
  if (done.wait() && promised) announceOrder(party(), hostThread());
  context_->hostHasWaited();
}

Marker Stream::submitBrief(Operation task) {
  const WorkTag tag = takeTurn(task);
  return {queue_, queue_->pushOrRun(std::move(task), tag)};
}

void Stream::waitFor(const Marker& marker) {
  takeTurn(Task{});
  pushWait(marker);
}

bool Stream::idle() {
  const std::vector<Awaited> all = awaited();
  if (!std::ranges::all_of(all, &Marker::reached, &Awaited::end)) return false;
  hostWaitsFor(all);
  announceEndedStreams(hostThread());
  return true;
}

void Stream::synchronize() {
  hostWaitsFor(awaited());
  announceEndedStreams(hostThread());
}

void Stream::blockIfConfigured() {
  if (!(machine().launchesBlock || executive::hasAttachments()) || isCapturing(*this)) return;
  const Awaited done{party(), end()};
  hostWaitsFor({&done, 1});
}

CUlaunchAttributeValue Stream::attribute(CUlaunchAttributeID which) {
  requireStreamAttribute(which);
  const std::lock_guard lock(attributeMutex_);
  return attributes_[which];
}

void Stream::setAttribute(CUlaunchAttributeID which, const CUlaunchAttributeValue& value) {
  requireStreamAttribute(which);
  requireValidHint(which, value);
  const std::lock_guard lock(attributeMutex_);
  CUlaunchAttributeValue& kept = attributes_[which] = value;
  if (which == CU_LAUNCH_ATTRIBUTE_PRIORITY) {
    kept.priority = std::clamp(value.priority, kGreatestPriority, kLeastPriority);
  }
}

void Stream::copyAttributes(Stream& from) {
  for (const CUlaunchAttributeID which : kStreamAttributes) {
    setAttribute(which, from.attribute(which));
  }
}

void Stream::destroy() {
  abandonCapture(*this);
  destroyed_ = true;
  retire();
}

void Stream::announceTurn() const {
  announceOrder(hostThread(), party());
  if (kind_ == Kind::Blocking) announceOrder(context_->legacyStream()->party(), party());
  if (kind_ != Kind::Legacy) return;
  const auto streams = context_->streams();
  for (const std::shared_ptr<Stream>& other : *streams) {
    if (other->kind_ == Kind::Blocking) announceOrder(other->party(), party());
  }
  announceEndedStreams(party());
}

void Stream::announceEndedStreams(Party after) const {
  if (kind_ == Kind::Legacy) context_->announceEndedStreams(Kind::Blocking, after);
}

WorkTag Stream::takeTurn(const Operation& operation) {
  takeTurn();
  if (!streamsAreWatched()) return {};
  const auto lock = lockAnnouncements();
  announceTurn();
  if (std::holds_alternative<Task>(operation)) return {};
  const WorkTag tag = newTags(this);
  announceSubmission(operation, tag, party());
  return tag;
}

void Stream::takeTurn() {
  forbidIfCapturing(*this);
  if (kind_ == Kind::NonBlocking) return;
  const std::lock_guard lock(turnMutex_);
  if (kind_ == Kind::Blocking) {
    follow(*context_->legacyStream(), followedLegacyUpTo_);
    return;
  }
  const auto streams = context_->streams();
  for (const std::shared_ptr<Stream>& other : *streams) {
    if (other->kind_ == Kind::Blocking) follow(*other, other->legacyFollowedUpTo_);
  }
}

void Stream::follow(const Stream& other, std::uint64_t& followedUpTo) {
  const std::uint64_t position = other.queue_->end();
  if (position == followedUpTo) return;
  followedUpTo = position;
  pushWait({other.queue_, position});
}

void Stream::pushWait(const Marker& marker) {
  if (marker.queue == queue_ || marker.reached()) return;
  queue_->push([marker](StickyError&) { marker.wait(); });
}

// The legacy stream is done only when the blocking streams are.
std::vector<Stream::Awaited> Stream::awaited() const {
  forbidIfCapturing(*this);
  forbidDuringCapture();
  std::vector<Awaited> all{{party(), end()}};
  if (kind_ != Kind::Legacy) return all;
  const auto streams = context_->streams();
  for (const std::shared_ptr<Stream>& other : *streams) {
    if (other->kind_ == Kind::Blocking) all.push_back({other->party(), other->end()});
  }
  return all;
}

void Stream::hostWaitsFor(std::span<const Awaited> all) const {
  for (const Awaited& one : all) announceWait(one.stream);
  for (const auto& [stream, marker] : all) {
    if (!marker.wait()) break;
    announceOrder(stream, hostThread());
  }
  context_->hostHasWaited();
}

void orderStreams(const Stream& before, Stream& after) {
  after.waitFor(before.end());
  announceOrder(before.party(), after.party());
}

}  // namespace ocelot::runtime
