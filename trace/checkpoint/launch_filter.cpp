#include "trace/checkpoint/launch_filter.h"

#include <algorithm>
#include <limits>

namespace ocelot::checkpoint {

LaunchFilter::LaunchFilter(const CheckpointSettings& settings)
    : settings_(settings), filter_(settings.kernels) {}

// The original Ocelot took a prefix of the mangled name.
bool LaunchFilter::matches(std::string_view kernel) const {
  const auto isPrefix = [&](const std::string& pattern) { return kernel.starts_with(pattern); };
  return filter_.empty() || std::ranges::any_of(settings_.kernels, isPrefix) ||
         filter_.matches(KernelName(kernel));
}

bool LaunchFilter::chooses(std::uint64_t number, std::string_view kernel) {
  if (!settings_.launches.holds(number)) return false;
  const std::string* const refused = lastRefused_.load(std::memory_order_acquire);
  if (refused != nullptr && *refused == kernel) return false;
  const std::lock_guard lock(mutex_);
  auto left = wanted_.find(kernel);
  if (left == wanted_.end()) {
    const std::uint64_t most = settings_.launchesPerKernel != 0
                                   ? settings_.launchesPerKernel
                                   : std::numeric_limits<std::uint64_t>::max();
    left = wanted_.emplace(kernel, matches(kernel) ? most : 0).first;
    anyMatched_ = anyMatched_ || left->second != 0;
  }
  if (left->second == 0) {
    lastRefused_.store(&left->first, std::memory_order_release);
    return false;
  }
  --left->second;
  return true;
}

std::optional<std::string> LaunchFilter::unmatchedKernel() {
  const std::lock_guard lock(mutex_);
  if (anyMatched_ || wanted_.empty()) return std::nullopt;
  return wanted_.begin()->first;
}

}  // namespace ocelot::checkpoint
