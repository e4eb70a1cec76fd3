#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/synchronization_events.h"
#include "trace/stream_checker/footprint.h"
#include "trace/stream_checker/host_memory.h"
#include "trace/stream_checker/work.h"

namespace ocelot::trace {

// Notes what a running launch touches, with all that it starts. It is used again for later ones.
class Recording {
 public:
  // `signalsHost` is called before the first access by which the host may learn of the launch.
  Recording(const MemoryMap& memory, const HostMemory& hostMemory,
            std::function<void(const Work&)> signalsHost)
      : memory_(memory), hostMemory_(hostMemory), signalsHost_(std::move(signalsHost)) {}

  void start(std::shared_ptr<Work> work);
  const std::shared_ptr<Work>& work() const { return work_; }
  // Nothing can conflict with the launch any more.
  void giveUp() { wanted_.store(false, std::memory_order_relaxed); }
  Touches finish();

  // Any worker may call these.
  void add(const AccessEvent& event) {
    if (wanted_.load(std::memory_order_relaxed)) addWanted(event);
  }
  void add(const Box& box, Use use);
  void add(const FenceEvent& event);
  const Footprint& footprint() const { return footprint_; }
  bool hasSignalled() const { return signalled_; }

 private:
  void addWanted(const AccessEvent& event);
  void add(const AccessEvent& event, Use use);
  Footprint::Marks& marksOf(Address page, Use use);
  void noteFirstUse(Address page, Use use);
  void talkToHost();

  const MemoryMap& memory_;
  const HostMemory& hostMemory_;
  const std::function<void(const Work&)> signalsHost_;
  std::shared_ptr<Work> work_;
  std::atomic<bool> wanted_ = false, signalled_ = false;
  std::atomic<bool> fencedForHost_ = false, wroteHostMemory_ = false;
  Footprint footprint_;
};

}  // namespace ocelot::trace
