#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/contexts/limits.h"
#include "runtime/streams/stream.h"

namespace ocelot::runtime {

class Event;

// Owns streams, events, modules and memory. Thread-safe.
class Context final : public Handled<Context, CUcontext, CUDA_ERROR_INVALID_CONTEXT> {
 public:
  using Streams = std::vector<std::shared_ptr<Stream>>;

  Context(unsigned device, std::shared_ptr<Context> parent);
  // Inactive until activate(). A green context has a parent.
  static std::shared_ptr<Context> create(unsigned device, unsigned flags,
                                         std::shared_ptr<Context> parent = nullptr);

  // The calling thread's context, fit for use. A runtime call falls back on the primary one.
  static Context& current();
  // The same, even if it has a sticky error.
  static Context& currentEvenIfFailed();
  // The calling thread's contexts; the last is current.
  static std::vector<std::shared_ptr<Context>>& stack();
  static void setCurrent(std::shared_ptr<Context> context);

  // That of the current context or, if there is none, the one that a runtime call would take.
  static unsigned currentDevice();
  static void setDefaultDevice(unsigned device);

  unsigned device() const { return device_; }
  // A green context shares its parent's code, memory, limits and fault. Any other is its own base.
  Context& base() { return parent_ ? *parent_ : *this; }

  bool active() const { return life_ != 0; }
  // Differs between contexts, and between the lives of the primary context.
  std::uint64_t life() const { return life_; }
  void activate();
  // Waits for the work, then frees everything. The context can be activated again.
  void deactivate();
  void destroy();

  const std::shared_ptr<StickyError>& error() const { return error_; }
  void requireUsable() const;

  const std::shared_ptr<Stream>& legacyStream() const { return legacyStream_; }
  std::shared_ptr<Stream> perThreadStream();
  std::shared_ptr<Stream> createStream(Stream::Kind kind, int priority);
  // All but the legacy stream that may have work. The list itself never changes.
  std::shared_ptr<const Streams> streams();
  // Those, and the legacy stream last.
  Streams allStreams();

  // Orders the work of the streams of this kind that have left that list before `after`.
  void announceEndedStreams(Stream::Kind kind, Party after) const;

  // All later work, also of streams that are made later, waits for the event.
  void holdBack(Event& event);
  // Makes the event stand for all work so far.
  void record(Event& event);

  void synchronize();
  // What follows every wait of the host: kernels' output appears, and a fault is reported.
  void hostHasWaited() const;

  unsigned flags() const { return flags_; }
  void setFlags(unsigned flags);
  Limits& limits() { return base().limits_; }

  // Preferences that change nothing on a CPU, but can be read back.
  std::atomic<CUfunc_cache> cacheConfig = CU_FUNC_CACHE_PREFER_NONE;

 private:
  void addStream(const std::shared_ptr<Stream>& stream);
  bool waitForStreams();
  Party endedStreams(Stream::Kind kind) const;

  const unsigned device_;
  const std::shared_ptr<Context> parent_;
  std::atomic<std::uint64_t> life_ = 0;
  std::atomic<unsigned> flags_ = 0;
  const std::shared_ptr<StickyError> error_;
  std::shared_ptr<Stream> legacyStream_;
  Limits limits_;

  std::mutex mutex_;
  std::shared_ptr<const Streams> streams_ = std::make_shared<Streams>();
  std::shared_ptr<const Point> endedBlocking_, endedOthers_;
  std::shared_ptr<Stream> gate_;  // It has waited for all that holdBack() was given.
};

// A device's one shared context. It is active while someone has retained it.
class PrimaryContext {
 public:
  explicit PrimaryContext(unsigned device) : context_(Context::create(device, 0)) {}
  // Fails unless it is a device's ordinal.
  static PrimaryContext& of(int device);
  // That of Context::currentDevice().
  static PrimaryContext& current();

  const std::shared_ptr<Context>& context() const { return context_; }
  void retain();
  void release();
  void reset();
  // The runtime retains it once, however often this is called.
  Context& useFromRuntime();
  bool idleSinceReset() const { return wasReset_ && !context_->active(); }

 private:
  const std::shared_ptr<Context> context_;
  std::mutex mutex_;
  unsigned users_ = 0;
  bool runtimeIsUser_ = false;
  std::atomic<bool> wasReset_ = false;
};

}  // namespace ocelot::runtime
