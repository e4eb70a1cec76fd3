#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "executive/llvm/options.h"
#include "executive/llvm/plan/plan.h"

namespace ocelot::jit {

// Names the code that a plan gives on this machine.
std::string fingerprintOf(const Plan& plan, Options::Effort effort);

// Compiled kernels on disk, one file each. Many processes may share the folder, and be killed at
// any time: a file appears whole or not at all, and one that is damaged counts as missing. A folder
// that cannot be written, or that others can write, is no cache and no error.
class ObjectCache {
 public:
  static constexpr std::uint64_t kCapacity = std::uint64_t{256} << 20;

  explicit ObjectCache(std::string folder, std::uint64_t capacity = kCapacity);

  std::optional<std::string> find(const std::string& fingerprint) const;
  // Drops what was used longest ago if the folder grows too large.
  void store(const std::string& fingerprint, const std::string& object) const;

 private:
  bool isOurs() const;
  std::string pathOf(const std::string& fingerprint) const;
  void trim() const;

  std::string folder_;
  std::uint64_t capacity_;
};

}  // namespace ocelot::jit
