// Watches a launch that takes long: shows its progress, and stops it for a signal or a time limit.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <span>

#include "executive/interruptions.h"

namespace ocelot {
struct LaunchInfo;
struct Wait;
}  // namespace ocelot

namespace ocelot::executive {

struct StoppedLaunch {
  const LaunchInfo& launch;
  std::span<const Wait> threads;
  std::uint64_t blocksStarted;
  int signal;  // 0 if its time was up.
};

struct SupervisionOptions {
  unsigned timeoutSeconds = 0;  // 0 means none.
  bool catchesSignals = true;
  void (*endProcess)(const StoppedLaunch&) = nullptr;  // If null, nothing is supervised.
};

// Before the first launch.
void superviseLaunches(const SupervisionOptions& options);

// It lives on the thread that brings the launch.
class Supervision {
 public:
  explicit Supervision(const LaunchInfo& launch) : launch_(launch) {}
  ~Supervision();

  // For any worker, now and then.
  void look(std::uint64_t blocksStarted);
  bool mustStop() const { return mustStop_.load(std::memory_order_relaxed); }
  // Once the workers have stopped.
  void endProcess(std::span<const Wait> threads) const;

 private:
  using Clock = std::chrono::steady_clock;

  int signalToObey(Clock::time_point now);

  const LaunchInfo& launch_;
  const UninterruptedThread thread_;
  std::atomic<bool> mustStop_ = false;
  std::mutex mutex_;
  std::optional<Clock::time_point> start_, handledAt_;
  Clock::time_point nextStatus_;
  std::optional<Interruptions> interruptions_;
  std::uint64_t blocksStarted_ = 0;
  int signal_ = 0;
};

}  // namespace ocelot::executive
