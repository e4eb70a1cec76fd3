// Numbers the places in a kernel's code at which accesses are made.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "ocelot/trace/access_events.h"
#include "trace/race_detector/cell.h"

namespace ocelot::trace::race {

// Each sort is remembered apart, as none can stand for another: strong accesses need not race with
// each other, nor do reads.
enum Sort : std::uint8_t { WeakWrite, StrongWrite, WeakRead, StrongRead };
inline constexpr unsigned kSorts = 4;

constexpr bool isRead(Sort sort) { return sort >= WeakRead; }
constexpr bool isStrong(Sort sort) { return sort == StrongWrite || sort == StrongRead; }

struct Site {
  std::uint64_t key = 0;
  unsigned place = 0;  // In the table's index.
  // The instruction, then the calls that led to it.
  std::vector<const InstructionInfo*> stack;
  AccessKind kind{};
  AccessSemantics semantics;
  Sort sort{};
  Channel channel{};
  bool wasUniform = false;  // When it first ran.
};

// Thread-safe, and locked only to add a site.
class SiteTable {
 public:
  static constexpr unsigned kNone = 0;

  // kNone once the table is full.
  unsigned numberOf(const AccessEvent& event) {
    const std::uint64_t key = keyOf(event);
    const unsigned number = index_[key >> (64 - kIndexBits)].load(std::memory_order_acquire);
    return number != kNone && (*this)[number].key == key ? number : search(event, key);
  }
  const Site& operator[](unsigned number) const {
    return (*rows_[number / kRowLength])[number % kRowLength];
  }
  // Whether two strong accesses might race: through a narrow scope, or by being volatile.
  bool hasDoubtfulStrongAccess() const { return doubtful_.load(std::memory_order_relaxed); }
  void clear();

 private:
  static constexpr unsigned kIndexBits = kSiteBits + 1, kRowLength = 64, kMostCallers = 8;

  static std::uint64_t keyOf(const AccessEvent& event) {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    const auto bits = [](const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); };
    // One instruction may read and write, and its mbarrier is a third thing.
    std::uint64_t key = (bits(&event.instruction) << 8 | static_cast<unsigned>(event.kind) << 4 |
                         static_cast<unsigned>(event.semantics.completion)) *
                        kOdd;
    const CallSite* call = event.caller;
    for (unsigned depth = 0; call != nullptr && depth < kMostCallers; ++depth, call = call->caller)
      key = (std::rotl(key, 29) ^ bits(call->instruction)) * kOdd;
    return key;
  }
  unsigned search(const AccessEvent& event, std::uint64_t key);
  unsigned add(const AccessEvent& event, std::uint64_t key, unsigned place);

  std::array<std::atomic<std::uint16_t>, 1U << kIndexBits> index_{};
  std::array<std::unique_ptr<std::array<Site, kRowLength>>, (1U << kSiteBits) / kRowLength> rows_;
  unsigned last_ = kNone;
  std::atomic<bool> doubtful_ = false;
  std::mutex mutex_;
};

}  // namespace ocelot::trace::race
