#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/limits.h"
#include "runtime/streams/stream.h"

namespace ocelot::runtime {

// Owns streams, events, modules and memory. Thread-safe.
class Context final : public Handled<Context, CUcontext, CUDA_ERROR_INVALID_CONTEXT> {
 public:
  using Streams = std::vector<std::shared_ptr<Stream>>;

  // Inactive until activate().
  static std::shared_ptr<Context> create(unsigned flags);

  // The calling thread's context, fit for use. A runtime call falls back on the primary one.
  static Context& current();
  // The same, even if it has a sticky error.
  static Context& currentEvenIfFailed();
  // The calling thread's contexts; the last is current.
  static std::vector<std::shared_ptr<Context>>& stack();
  static void setCurrent(std::shared_ptr<Context> context);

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
  // All that may have work. The list itself never changes.
  std::shared_ptr<const Streams> streams();

  // Orders the work of the streams of this kind that have left that list before `after`.
  void announceEndedStreams(Stream::Kind kind, Party after) const;

  void synchronize();
  // What follows every wait of the host: kernels' output appears, and a fault is reported.
  void hostHasWaited() const;

  unsigned flags() const { return flags_; }
  void setFlags(unsigned flags);
  Limits& limits() { return limits_; }

  // Preferences that change nothing on a CPU, but can be read back.
  std::atomic<CUfunc_cache> cacheConfig = CU_FUNC_CACHE_PREFER_NONE;

 private:
  bool waitForStreams();
  Party endedStreams(Stream::Kind kind) const;

  std::atomic<std::uint64_t> life_ = 0;
  std::atomic<unsigned> flags_ = 0;
  const std::shared_ptr<StickyError> error_ = std::make_shared<StickyError>();
  std::shared_ptr<Stream> legacyStream_;
  Limits limits_;

  std::mutex mutex_;
  std::shared_ptr<const Streams> streams_ = std::make_shared<Streams>();
  std::shared_ptr<const Point> endedBlocking_, endedOthers_;
};

// The device's one shared context. It is active while someone has retained it.
class PrimaryContext {
 public:
  static PrimaryContext& get();

  const std::shared_ptr<Context>& context() const { return context_; }
  void retain();
  void release();
  void reset();
  // The runtime retains it once, however often this is called.
  Context& useFromRuntime();

 private:
  const std::shared_ptr<Context> context_ = Context::create(0);
  std::mutex mutex_;
  unsigned users_ = 0;
  bool runtimeIsUser_ = false;
};

}  // namespace ocelot::runtime
