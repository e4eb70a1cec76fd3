#pragma once

#include <array>
#include <cstddef>

#include "runtime/api.h"

namespace ocelot::runtime {

// One context's limits. A device gets the largest that any of its contexts has. Thread-safe.
class Limits {
 public:
  explicit Limits(unsigned device);
  Limits(const Limits&) = delete;
  ~Limits();

  std::size_t get(CUlimit which) const;
  void set(CUlimit which, std::size_t value);
  void reset();

 private:
  using Values = std::array<std::size_t, CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1>;
  static Values defaults();
  void updateDevice() const;

  const unsigned device_;
  Values values_ = defaults();
};

}  // namespace ocelot::runtime
