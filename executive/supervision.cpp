#include "executive/supervision.h"

#include <fmt/core.h>

#include <csignal>

#include "ocelot/trace/launch_info.h"
#include "support/kernel_names.h"
#include "support/status_line.h"
#include "support/text.h"

namespace ocelot::executive {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeBeforeCatching = 10ms;
constexpr auto kTimeBeforeStatus = 2s, kTimeBetweenStatuses = 1s;
// An application that handles Ctrl-C, as Python does, may be stuck in its wait for the launch.
constexpr auto kTimeForHandler = 3s;

SupervisionOptions options;

}  // namespace

void superviseLaunches(const SupervisionOptions& wanted) { options = wanted; }

Supervision::~Supervision() {
  if (start_ && nextStatus_ > *start_ + kTimeBeforeStatus) clearStatus();
}

void Supervision::look(std::uint64_t blocksStarted) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || options.endProcess == nullptr || mustStop_) return;
  const Clock::time_point now = Clock::now();
  if (!start_) {
    start_ = now;
    nextStatus_ = now + kTimeBeforeStatus;
  }
  const Clock::duration age = now - *start_;
  if (age < kTimeBeforeCatching) return;
  if (options.catchesSignals && !interruptions_) interruptions_.emplace();
  blocksStarted_ = blocksStarted;
  signal_ = signalToObey(now);
  mustStop_ = signal_ != 0 || (options.timeoutSeconds != 0 && age >= options.timeoutSeconds * 1s);
  if (now < nextStatus_) return;
  nextStatus_ = now + kTimeBetweenStatuses;
  showStatus(fmt::format("{}: {} s, started {} of {}",
                         printable(KernelName(launch_.kernel).qualified, 40), age / 1s,
                         blocksStarted, counted(launch_.grid.volume(), "block")));
}

int Supervision::signalToObey(Clock::time_point now) {
  if (!handledAt_ && Interruptions::handled()) handledAt_ = now;
  return handledAt_ && now - *handledAt_ >= kTimeForHandler ? SIGINT : Interruptions::fatal();
}

void Supervision::endProcess(std::span<const Wait> threads) const {
  options.endProcess({launch_, threads, blocksStarted_, signal_});
}

}  // namespace ocelot::executive
