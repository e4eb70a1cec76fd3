#include "trace/metrics/access_costs.h"

#include <algorithm>
#include <array>
#include <bit>

namespace ocelot::metrics {
namespace {

constexpr unsigned kBanks = 32, kBankBytes = 4, kWidestAccess = 16;

// The addresses of some lanes, in order and each once.
class SortedAddresses {
 public:
  SortedAddresses(const AccessEvent& event, LaneMask lanes) {
    Address* last = addresses_.data();
    for (; lanes != 0; lanes &= lanes - 1) *last++ = event.addresses[std::countr_zero(lanes)];
    if (!std::is_sorted(addresses_.data(), last)) std::sort(addresses_.data(), last);
    size_ = std::unique(addresses_.data(), last) - addresses_.data();
  }

  const Address* begin() const { return addresses_.data(); }
  const Address* end() const { return begin() + size_; }
  unsigned size() const { return size_; }

 private:
  std::array<Address, kWarpSize> addresses_;
  unsigned size_;
};

// Whether each lane has the address of the one whose number differs in this bit, if that is active.
bool lanesPairUp(const AccessEvent& event, unsigned bit) {
  for (LaneMask rest = event.lanes; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest), twin = lane ^ bit;
    if ((event.lanes >> twin & 1) != 0 && event.addresses[lane] != event.addresses[twin])
      return false;
  }
  return true;
}

// Accesses of 8 bytes are served for half a warp at a time, and those of 16 for a quarter. A load
// takes twice as many lanes if neighbours want the same bytes.
unsigned lanesServedTogether(const AccessEvent& event, unsigned bytes) {
  if (bytes <= kBankBytes) return kWarpSize;
  const bool pairs = event.kind == AccessKind::Read && !event.semantics.byWholeWarp &&
                     (lanesPairUp(event, 1) || lanesPairUp(event, 2));
  return kBanks * kBankBytes / bytes * (pairs ? 2 : 1);
}

}  // namespace

bool isBulk(const AccessEvent& event) {
  const Completion completion = event.semantics.completion;
  return (completion != Completion::Immediate && completion != Completion::CopyGroup) ||
         (event.bytes > kWidestAccess && !event.semantics.byWholeWarp);
}

unsigned differentAddresses(const AccessEvent& event) {
  if (event.pattern == AccessPattern::Uniform) return 1;
  if (event.pattern == AccessPattern::Consecutive) return std::popcount(event.lanes);
  return SortedAddresses(event, event.lanes).size();
}

std::uint64_t piecesOf(const AccessEvent& event, unsigned pieceBytes) {
  const int shift = std::countr_zero(pieceBytes);
  if (event.pattern != AccessPattern::Scattered)
    return ((event.end - 1) >> shift) - (event.begin >> shift) + 1;
  std::uint64_t count = 0, next = 0;
  for (const Address address : SortedAddresses(event, event.lanes)) {
    const std::uint64_t first = std::max(address >> shift, next);
    next = ((address + event.bytes - 1) >> shift) + 1;
    count += next - first;
  }
  return count;
}

std::uint64_t idealSectorsOf(const AccessEvent& event) {
  return (std::uint64_t{differentAddresses(event)} * event.bytes + kSectorBytes - 1) / kSectorBytes;
}

std::uint64_t bankConflictsOf(const AccessEvent& event) {
  if (isBulk(event) || (event.pattern != AccessPattern::Scattered && event.bytes <= kBankBytes))
    return 0;
  // The longer rows of a matrix are read in columns of the widest access.
  const unsigned bytes = std::clamp(std::bit_floor(event.bytes), kBankBytes, kWidestAccess);
  const unsigned together = lanesServedTogether(event, bytes);
  const int shift = std::countr_zero(bytes);
  std::uint64_t conflicts = 0;
  for (unsigned first = 0; first < kWarpSize; first += together) {
    std::array<std::uint8_t, kBanks> passes{};
    Address previous = ~Address{0};
    const LaneMask group = event.lanes & ~LaneMask{0} >> (kWarpSize - together) << first;
    for (const Address address : SortedAddresses(event, group)) {
      if (address >> shift != previous) ++passes[address / kBankBytes % kBanks];
      previous = address >> shift;
    }
    if (group != 0) conflicts += std::ranges::max(passes) - 1;
  }
  return conflicts * std::max(event.bytes / bytes, 1U);
}

}  // namespace ocelot::metrics
