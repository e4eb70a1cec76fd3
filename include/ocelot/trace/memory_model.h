// What an instruction asks of the PTX memory model.
#pragma once

#include <cstdint>

namespace ocelot {

enum class MemoryOrder : std::uint8_t {
  Weak,  // A plain access.
  Relaxed,
  Acquire,
  Release,
  AcquireRelease,
  Sequential,  // Only fences.
};

constexpr bool acquires(MemoryOrder order) {
  return order == MemoryOrder::Acquire || order >= MemoryOrder::AcquireRelease;
}
constexpr bool releases(MemoryOrder order) { return order >= MemoryOrder::Release; }

enum class Scope : std::uint8_t { Block, Cluster, Device, System };

enum class AtomicOperation : std::uint8_t {
  None,
  Add,
  Increment,
  Decrement,
  Minimum,
  Maximum,
  And,
  Or,
  Xor,
  Exchange,
  CompareAndSwap,
  Mbarrier,  // Any access to an mbarrier: a write initialises it, and a read tests it.
};

// How a program learns that an access is over.
enum class Completion : std::uint8_t {
  Immediate,
  CopyGroup,    // cp.async
  BulkGroup,    // Bulk copies to global memory
  MatrixGroup,  // wgmma
  Mbarrier,     // Bulk copies to shared memory, st.async and red.async
};

struct AccessSemantics {
  MemoryOrder order = MemoryOrder::Weak;
  Scope scope = Scope::System;  // Means nothing if the order is weak.
  AtomicOperation operation = AtomicOperation::None;
  Completion completion = Completion::Immediate;
  bool isVolatile = false;   // Then it is relaxed.
  bool bypassesL1 = false;   // .cg, .cv or .wt
  bool byWholeWarp = false;  // A matrix: the lanes give addresses on behalf of all.
  bool polls = false;        // It gives a value in a loop that has no store, as when spinning.
};

}  // namespace ocelot
