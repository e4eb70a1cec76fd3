// What a trace generator is told. An event, and all that it refers to, lives only for the call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/finding.h"

namespace ocelot {

inline constexpr unsigned kWarpSize = 32;

using Address = std::uint64_t;
using LaneMask = std::uint32_t;  // Bit i stands for lane i.
using LaneValues = std::span<const std::uint64_t, kWarpSize>;

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  // The coordinates of the element with this linear index; x varies fastest.
  Dim3 coordinatesOf(std::uint64_t index) const {
    return {static_cast<std::uint32_t>(index % x), static_cast<std::uint32_t>(index / x % y),
            static_cast<std::uint32_t>(index / x / y)};
  }
  bool operator==(const Dim3&) const = default;
};

// Return addresses in the host program, innermost first.
using HostStack = std::vector<void*>;

enum class AllocationKind : std::uint8_t {
  Device,      // cudaMalloc and its relatives
  Managed,     // cudaMallocManaged, __managed__
  Pinned,      // cudaHostAlloc
  Registered,  // cudaHostRegister
  Variable,    // __device__
  Constant,    // __constant__
  Heap,        // malloc in a kernel
};

struct Allocation {
  Address address = 0;
  std::uint64_t size = 0;
  AllocationKind kind = AllocationKind::Device;
  std::string name;  // A variable's PTX name.
  bool freed = false;
  HostStack allocatedAt, freedAt;  // Empty unless a generator asks for host stacks.
};

// The allocations of all devices, including recently freed ones. Thread-safe.
class MemoryMap {
 public:
  virtual ~MemoryMap() = default;
  // The last allocation that starts at or before `address`, and the first that starts after it.
  virtual std::optional<Allocation> atOrBefore(Address address) const = 0;
  virtual std::optional<Allocation> after(Address address) const = 0;
  // Whether the address lies in the range from which allocations are handed out.
  virtual bool isDeviceAddress(Address address) const = 0;
};

struct LaunchInfo {
  std::uint64_t id = 0;     // Counts launches from 0.
  std::string_view kernel;  // Mangled.
  Dim3 grid, block;
  std::uint32_t staticSharedBytes = 0, dynamicSharedBytes = 0;
};

// One PTX instruction. Its address identifies it for as long as its module is loaded.
class InstructionInfo {
 public:
  virtual ~InstructionInfo() = default;
  virtual std::string_view function() const = 0;  // Mangled.
  virtual std::uint32_t index() const = 0;        // Within the function.
  virtual std::string_view opcode() const = 0;    // Without modifiers: "ld".
  virtual std::string text() const = 0;
  // Its source line, then the lines where that was inlined. Empty without -lineinfo or -G.
  virtual std::vector<SourceLocation> sourceChain() const = 0;
};

struct BlockEvent {
  const LaunchInfo& launch;
  Dim3 block;
  unsigned worker;  // No two threads use one number at a time.
};

// Some lanes of one warp at one instruction.
struct WarpEvent : BlockEvent {
  unsigned warp;  // Within the block.
  LaneMask lanes;
  const InstructionInfo& instruction;

  Dim3 thread(unsigned lane) const { return launch.block.coordinatesOf(warp * kWarpSize + lane); }
};

struct RegisterValues {
  std::string_view name;
  LaneValues values;
};

// Before an instruction, the registers that it reads; after it, those that it wrote.
struct InstructionEvent : WarpEvent {
  std::span<const RegisterValues> registers;
};

enum class MemorySpace : std::uint8_t { Global, Shared, Local, Constant, Parameter };
enum class AccessKind : std::uint8_t { Read, Write, Atomic };

// A generic access is reported in the space that it reaches: once for each, if the lanes differ.
// Addresses in global and constant memory are generic; the others are offsets in their space.
struct AccessEvent : WarpEvent {
  MemorySpace space;
  AccessKind kind;
  std::uint32_t bytes;  // For each lane.
  LaneValues addresses;
};

enum class FaultKind : std::uint8_t {
  OutOfBounds,
  Misaligned,
  ReadOnly,     // A write to constant memory or to a kernel's parameter.
  InvalidFree,  // free() in a kernel, of something that malloc() did not return.
};

// A named range of shared, local or parameter memory.
struct SpaceVariable {
  std::string_view name;  // PTX name.
  std::uint64_t offset, size;
};

// An access that the device suppressed. `lanes` holds those at fault.
struct FaultEvent : AccessEvent {
  FaultKind fault;
  std::uint32_t alignment;
  // For shared, local and parameter memory: the valid offsets, and what lies there.
  std::uint64_t spaceBegin, spaceEnd;
  std::span<const SpaceVariable> variables;
  // The call instructions that led here, innermost first.
  std::span<const InstructionInfo* const> callers;
};

struct BranchEvent : WarpEvent {
  LaneMask taken;
};

// Lanes arrive at one of their block's barriers.
struct BarrierEvent : WarpEvent {
  unsigned barrier;
  bool waits;
};

// A copy or fill as the host asked for it, before it is validated. The extents span all rows.
struct CopyEvent {
  struct Side {
    Address address;
    std::uint64_t extent;
    bool mustBeDevice;  // The call says that this is device memory.
  };
  std::string_view call;  // "cudaMemcpy"
  std::uint64_t stream;
  Side destination;
  std::optional<Side> source;  // A fill has none.
};

// A call that frees memory was refused.
struct InvalidFreeEvent {
  std::string_view call;
  Address address;
};

// An API call has returned.
struct ApiCallEvent {
  std::string_view call;
  int status;
};

// All work so far of `before` happens before all later work of `after`.
struct OrderingEvent {
  struct Party {
    enum class Kind : std::uint8_t { HostThread, Stream, Event } kind;
    std::uint64_t id;
  };
  Party before, after;
};

}  // namespace ocelot
