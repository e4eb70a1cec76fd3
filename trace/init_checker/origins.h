// Where undefined values come from, and the findings when they are used.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ocelot/trace/allocations.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/warp_events.h"
#include "trace/init_checker/taint.h"

namespace ocelot::trace::init {

// One instruction on an undefined value's way. It outlives the instruction's module.
struct Origin {
  enum class Kind : std::uint8_t {
    Read,     // Of unwritten memory, or of a copy of that which `earlier` made.
    Shuffle,  // From a lane that took no part.
    Store,    // To global memory, of what was computed from `earlier`.
  };

  Kind kind = Kind::Read;
  OriginId earlier = kNoOrigin;
  std::vector<SourceLocation> locations;
  std::string kernel;
  // The first time that it was seen.
  Dim3 block, thread;
  MemorySpace space = MemorySpace::Global;
  std::uint64_t offset = 0;  // In the allocation or the variable; for a shuffle, the absent lane.
  std::string variable;      // In shared memory.
  std::optional<Allocation> allocation;
  bool reported = false;
};

// What makes two origins the same.
struct OriginKey {
  Origin::Kind kind = Origin::Kind::Read;
  OriginId earlier = kNoOrigin;
  std::uint64_t site = 0;   // The instruction and its callers.
  std::uint64_t place = 0;  // What memory it is, roughly.

  auto operator<=>(const OriginKey&) const = default;
};

enum class Use : std::uint8_t {
  Branch,
  Address,
  Barrier,
  Call,
  Print,
  HostVisibleStore,
  CopyToHost,
  Abandoned,  // It is a kernel's result, in a program that does not look at its results.
};

std::vector<SourceLocation> framesOf(const InstructionInfo& instruction, const CallSite* caller,
                                     std::string_view role);

// Thread-safe.
class Origins {
 public:
  explicit Origins(std::shared_ptr<GeneratorServices> services) : services_(std::move(services)) {}

  // `describe` is called if the origin is new.
  OriginId intern(OriginKey key, const std::function<Origin()>& describe);
  // Makes a finding, once for each origin. `where` gives the locations of the use.
  void report(OriginId id, Use use, const std::function<std::vector<SourceLocation>()>& where,
              std::string_view call = {});

 private:
  std::shared_ptr<GeneratorServices> services_;
  std::mutex mutex_;
  std::deque<Origin> origins_{1};
  std::map<OriginKey, OriginId> ids_;
};

// Spares one thread the lock, when padding is read again and again.
class OriginCache {
 public:
  template <class Describe>
  OriginId intern(Origins& origins, const OriginKey& key, Describe describe) {
    auto& [known, id] = entries_[(key.site + key.place + key.earlier) * 0x9e3779b97f4a7c15 >> 58];
    if (id == kNoOrigin || known != key) id = origins.intern(known = key, describe);
    return id;
  }

 private:
  std::array<std::pair<OriginKey, OriginId>, 64> entries_{};
};

}  // namespace ocelot::trace::init
