#pragma once

#include <span>
#include <string_view>

#include "executive/emulated/machine/block.h"

namespace ocelot {
struct WarpEvent;
}

namespace ocelot::emulated {

// What an effect sees: some lanes of a warp at one op. Every operand is a whole row or a mask.
// Write the results of the active lanes only; the other cells may belong to other registers.
class Lanes {
 public:
  Lanes(Warp& warp, const Op& op, LaneMask active, std::byte* registers, const Slot* slots)
      : warp_(warp), op_(op), active_(active), registers_(registers), slots_(slots) {}
  Lanes(Warp& warp, const Op& op, LaneMask active)
      : Lanes(warp, op, active, warp.registers, op.detail->slots.data()) {}

  LaneMask active() const { return active_; }
  EachLane each() const { return {active_}; }
  unsigned first() const { return firstLane(active_); }

  // T is a type of 32 or 64 bits, as wide as the operand.
  template <class T>
  const T* source(unsigned index) const {
    return at<T>(registers_, slots_[op_.detail->resultCount + index]);
  }
  template <class T>
  T* result(unsigned index) const {
    return at<T>(registers_, slots_[index]);
  }
  LaneMask predicate(unsigned index) const { return *source<LaneMask>(index) & active_; }
  void setPredicate(unsigned index, LaneMask value) const {
    LaneMask& mask = *result<LaneMask>(index);
    mask = (mask & ~active_) | (value & active_);
  }
  template <class T>
  void fill(unsigned index, T value) const {
    for (const unsigned lane : each()) result<T>(index)[lane] = value;
  }

  Warp& warp() const { return warp_; }
  Block& block() const { return *warp_.block; }
  Cluster& cluster() const { return *warp_.block->cluster; }
  LaunchState& launch() const { return *warp_.block->launch; }
  const Op& op() const { return op_; }
  // The instruction, or for a function that the host defines, its call.
  const Origin& origin() const;
  WarpEvent event() const;

  // Checks an access by the active lanes, tells the hooks, and reports any fault. A lane at fault
  // gets null; so does one that accesses more than 16 bytes of local memory.
  Located locate(const AccessShape& shape, const std::uint64_t* addresses) const;
  // The same for one lane, which need not be active.
  std::byte* locate(const AccessShape& shape, unsigned lane, std::uint64_t address) const;

  // Reports a fault of one lane. It returns only if a generator takes faults.
  void fault(FaultKind kind, const AccessShape& shape, unsigned lane, std::uint64_t address) const;
  // Ends the launch. The message gains the kernel, the thread and the source line.
  [[noreturn]] void fail(executive::LaunchStatus status, std::string_view what) const;

 private:
  Warp& warp_;
  const Op& op_;
  LaneMask active_;
  std::byte* registers_;
  const Slot* slots_;
};

}  // namespace ocelot::emulated
