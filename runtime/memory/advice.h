// What the application has said about managed memory. No page moves on a CPU, but the advice can be
// read back.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "runtime/api.h"

namespace ocelot::runtime {

struct Advice {
  bool readMostly = false;
  bool accessedByHost = false;
  std::bitset<64> accessedByDevice;
  CUmemLocation preferred{}, lastPrefetch{};
};

// Ranges are widened to whole pages. Thread-safe.
class AdviceMap {
 public:
  void change(Address address, std::uint64_t size, const std::function<void(Advice&)>& edit);
  // What holds for every page of the range.
  Advice common(Address address, std::uint64_t size);
  void forget(Address address, std::uint64_t size);

 private:
  using Runs = std::map<Address, Advice>;  // Each holds up to the next.
  std::pair<Runs::iterator, Runs::iterator> isolate(Address address, std::uint64_t size);

  std::mutex mutex_;
  Runs runs_{{0, {}}};
};

AdviceMap& managedAdvice();

}  // namespace ocelot::runtime
