#include "runtime/contexts/context.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <utility>

#include "runtime/call.h"
#include "runtime/contexts/peers.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/per_thread.h"
#include "runtime/streams/announcements.h"
#include "runtime/streams/event.h"

namespace ocelot::runtime {
namespace {

std::atomic<std::uint64_t> lastLife = 0;
thread_local unsigned defaultDevice = 0;

std::atomic<unsigned>& activeContextsOn(unsigned device) {
  static auto& counts = *new std::vector<std::atomic<unsigned>>(machine().devices.size());
  return counts[device];
}

// One for each life of a context that the thread has used.
struct OwnStreams {
  std::vector<std::pair<std::uint64_t, std::weak_ptr<Stream>>> byLife;

  ~OwnStreams() {
    for (const auto& [life, own] : byLife) {
      if (const std::shared_ptr<Stream> stream = own.lock()) stream->destroy();
    }
  }
};

}  // namespace

Context::Context(unsigned device, std::shared_ptr<Context> parent)
    : device_(device),
      parent_(std::move(parent)),
      error_(parent_ ? parent_->error_ : std::make_shared<StickyError>()),
      limits_(device) {}

std::shared_ptr<Context> Context::create(unsigned device, unsigned flags,
                                         std::shared_ptr<Context> parent) {
  auto context = std::make_shared<Context>(device, std::move(parent));
  context->setFlags(flags);
  context->publish(nullptr);
  context->endedBlocking_ = std::make_shared<Point>();
  context->endedOthers_ = std::make_shared<Point>();
  // The stream does not own its context: all who use it hold the context too.
  const std::shared_ptr<Context> unowned(std::shared_ptr<Context>(), context.get());
  context->legacyStream_ = std::make_shared<Stream>(unowned, Stream::Kind::Legacy, 0);
  if (context->parent_) context->parent_->addStream(context->legacyStream_);
  return context;
}

Context& Context::current() {
  Context& context = currentEvenIfFailed();
  context.requireUsable();
  return context;
}

Context& Context::currentEvenIfFailed() {
  // GCC's OpenACC library tells by this error that it is in a callback.
  if (thisCall().face == Face::Driver) forbidInCallback();
  const auto& contexts = stack();
  if (!contexts.empty() && contexts.back()->active()) return *contexts.back();
  PrimaryContext& primary = PrimaryContext::current();
  if (thisCall().face == Face::Runtime &&
      (contexts.empty() || contexts.back() == primary.context())) {
    setCurrent(primary.context());
    return primary.useFromRuntime();
  }
  const bool destroyed = !contexts.empty() && thisCall().face == Face::Driver;
  fail(destroyed ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT);
}

std::vector<std::shared_ptr<Context>>& Context::stack() {
  return perThread<std::vector<std::shared_ptr<Context>>>();
}

void Context::setCurrent(std::shared_ptr<Context> context) {
  auto& contexts = stack();
  if (!contexts.empty()) contexts.pop_back();
  if (context) contexts.push_back(std::move(context));
}

unsigned Context::currentDevice() {
  return stack().empty() ? defaultDevice : stack().back()->device();
}

void Context::setDefaultDevice(unsigned device) { defaultDevice = device; }

void Context::activate() {
  if (active()) return;
  ++activeContextsOn(device_);
  life_ = ++lastLife;
}

void Context::deactivate() {
  if (!active()) return;
  if (!waitForStreams()) {
    fail(CUDA_ERROR_DEVICE_UNAVAILABLE,
         "the context has a fault, and one of its kernels does not end");
  }
  abandonCaptures(*this);
  machine().flushOutput();
  allocations().announceEnd(this);
  life_ = 0;
  {
    const std::lock_guard lock(mutex_);
    streams_ = std::make_shared<Streams>();
    gate_ = nullptr;
  }
  retireOwned();
  forgetPeersOf(*this);
  allocations().freeAllOf(*this);
  limits_.reset();
  cacheConfig = CU_FUNC_CACHE_PREFER_NONE;
  if (!parent_) error_->clear();
  if (--activeContextsOn(device_) == 0) machine().device(device_).reset();
}

void Context::destroy() {
  deactivate();
  legacyStream_->destroy();
  retire();
}

void Context::requireUsable() const {
  forbidInCallback();
  if (error_->get() != CUDA_SUCCESS) hostHasWaited();
}

std::shared_ptr<Stream> Context::perThreadStream() {
  auto& own = perThread<OwnStreams>().byLife;
  for (const auto& [life, stream] : own) {
    if (life == life_) return stream.lock();
  }
  std::erase_if(own, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Stream> stream = createStream(Stream::Kind::Blocking, 0);
  own.emplace_back(life_, stream);
  return stream;
}

std::shared_ptr<Stream> Context::createStream(Stream::Kind kind, int priority) {
  std::shared_ptr<Stream> stream = Stream::makePublished(this, shared(), kind, priority);
  addStream(stream);
  if (parent_) parent_->addStream(stream);
  return stream;
}

void Context::addStream(const std::shared_ptr<Stream>& stream) {
  auto streams = std::make_shared<Streams>(1, stream);
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<Stream>& other : *streams_) {
    if (!other->finished()) {
      streams->push_back(other);
    } else {
      // No later wait will name it.
      announceOrder(other->party(), endedStreams(other->kind()));
    }
  }
  streams_ = std::move(streams);
  const std::shared_ptr<Stream> gate = gate_;
  lock.unlock();
  if (gate) orderStreams(*gate, *stream);
}

std::shared_ptr<const Context::Streams> Context::streams() {
  const std::lock_guard lock(mutex_);
  return streams_;
}

Context::Streams Context::allStreams() {
  Streams all = *streams();
  all.push_back(legacyStream_);
  return all;
}

Party Context::endedStreams(Stream::Kind kind) const {
  return (kind == Stream::Kind::Blocking ? endedBlocking_ : endedOthers_)->party();
}

void Context::announceEndedStreams(Stream::Kind kind, Party after) const {
  announceOrder(endedStreams(kind), after);
}

void Context::holdBack(Event& event) {
  forbidIfCapturing(*this);
  std::unique_lock lock(mutex_);
  if (!gate_) gate_ = std::make_shared<Stream>(shared(), Stream::Kind::NonBlocking, 0);
  Streams all = *streams_;
  all.insert(all.end(), {gate_, legacyStream_});
  lock.unlock();
  for (const std::shared_ptr<Stream>& stream : all) {
    if (!stream->finished()) event.holdBack(*stream);
  }
}

void Context::record(Event& event) {
  forbidIfCapturing(*this);
  const auto joined = std::make_shared<Stream>(shared(), Stream::Kind::NonBlocking, 0);
  for (const std::shared_ptr<Stream>& stream : allStreams()) orderStreams(*stream, *joined);
  event.record(*joined);
}

void Context::synchronize() {
  waitForStreams();
  hostHasWaited();
}

void Context::hostHasWaited() const {
  machine().flushOutput();
  error_->check();
}

void Context::setFlags(unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  flags_ = flags;
}

// Work that other threads add during the wait is not waited for.
bool Context::waitForStreams() {
  forbidInCallback();
  const Streams all = allStreams();
  std::vector<Marker> markers;
  for (const std::shared_ptr<Stream>& stream : all) markers.push_back(stream->end());
  for (const std::shared_ptr<Stream>& stream : all) announceWait(stream->party());
  if (!std::ranges::all_of(markers, &Marker::wait)) return false;
  for (const std::shared_ptr<Stream>& stream : all) announceOrder(stream->party(), hostThread());
  announceEndedStreams(Stream::Kind::Blocking, hostThread());
  announceEndedStreams(Stream::Kind::NonBlocking, hostThread());
  return true;
}

PrimaryContext& PrimaryContext::of(int device) {
  static auto& all = *[] {
    auto* made = new std::deque<PrimaryContext>;
    while (made->size() < machine().devices.size()) made->emplace_back(made->size());
    return made;
  }();
  return all[requireDevice(device)];
}

PrimaryContext& PrimaryContext::current() { return of(static_cast<int>(Context::currentDevice())); }

void PrimaryContext::retain() {
  const std::lock_guard lock(mutex_);
  context_->activate();
  ++users_;
}

void PrimaryContext::release() {
  const std::lock_guard lock(mutex_);
  require(users_ > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--users_ > 0) return;
  runtimeIsUser_ = false;
  context_->deactivate();
}

void PrimaryContext::reset() {
  const std::lock_guard lock(mutex_);
  context_->deactivate();
  context_->setFlags(0);
  wasReset_ = true;
}

Context& PrimaryContext::useFromRuntime() {
  // A reset may hold the lock while it waits for this very callback.
  if (thisCall().inCallback && context_->active()) return *context_;
  const std::lock_guard lock(mutex_);
  if (!std::exchange(runtimeIsUser_, true)) ++users_;
  context_->activate();
  return *context_;
}

}  // namespace ocelot::runtime
