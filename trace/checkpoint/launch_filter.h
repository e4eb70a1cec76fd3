#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "support/configuration.h"
#include "support/kernel_names.h"

namespace ocelot::checkpoint {

// Chooses launches by their kernels and their numbers. Thread-safe.
class LaunchFilter {
 public:
  explicit LaunchFilter(const CheckpointSettings& settings);

  // Counts the launch among those of its kernel if it is chosen.
  bool chooses(std::uint64_t number, std::string_view kernel);
  // A kernel that was offered, if the patterns have matched none.
  std::optional<std::string> unmatchedKernel();

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  bool matches(std::string_view kernel) const;

  const CheckpointSettings settings_;
  const KernelFilter filter_;
  std::mutex mutex_;
  // How many more launches of each kernel are wanted.
  std::unordered_map<std::string, std::uint64_t, NameHash, std::equal_to<>> wanted_;
  std::atomic<const std::string*> lastRefused_ = nullptr;  // A key there, to be read with no lock.
  bool anyMatched_ = false;
};

}  // namespace ocelot::checkpoint
