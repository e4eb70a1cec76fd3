// Lets a generator hold a launch before any instruction, and read and change all of its threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/basics.h"
#include "ocelot/trace/instruction_info.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot {

struct ThreadId {
  Dim3 block{0, 0, 0};
  unsigned index = 0;  // In the block; x varies fastest.

  unsigned warp() const { return index / kWarpSize; }
  unsigned lane() const { return index % kWarpSize; }
  bool operator==(const ThreadId&) const = default;
};

enum class ThreadState : std::uint8_t {
  Absent,  // Its block has not begun, or has ended.
  Exited,
  Unstarted,
  Running,   // It is among the lanes of the latest step.
  Ready,     // It goes on when its warp has a turn.
  Diverged,  // Other lanes of its warp go first.
  AtBarrier,
  WaitsForLanes,  // At an instruction that needs other lanes of its warp.
};

// A launch that stands still while a callback runs on its thread. It is valid from the launch's
// first step to its last, in the callbacks of any event. `call` counts a thread's frames from the
// innermost, and registers are numbered as in the listing of that frame's function.
class HeldLaunch {
 public:
  virtual const LaunchInfo& info() const = 0;
  // Those that have begun and not ended.
  virtual std::vector<Dim3> blocks() const = 0;
  virtual ThreadState state(const ThreadId& thread) const = 0;
  // The instruction that it runs next or waits at, then the calls that led there. Empty if the
  // thread is absent or has exited.
  virtual std::vector<const InstructionInfo*> stack(const ThreadId& thread) const = 0;

  // Nothing, or false, if the thread has no such register or has not started.
  virtual std::optional<std::uint64_t> readRegister(const ThreadId& thread, unsigned call,
                                                    std::uint32_t index) const = 0;
  virtual bool writeRegister(const ThreadId& thread, unsigned call, std::uint32_t index,
                             std::uint64_t value) = 0;

  // All addresses are generic. These two locate a function's variable by its index in the listing,
  // and a module's by its PTX name. A shared one that the kernel never uses is nowhere.
  virtual std::optional<Address> addressOf(const ThreadId& thread, unsigned call,
                                           std::uint32_t variable) const = 0;
  virtual std::optional<Address> addressOf(const ThreadId& thread, unsigned call,
                                           std::string_view symbol) const = 0;
  // What turns an address in an AccessEvent of that space into a generic one.
  virtual Address windowOf(MemorySpace space) const = 0;
  virtual MemorySpace spaceOf(Address address) const = 0;
  // Memory as the thread sees it. No generator is told. False if some of it is not there.
  virtual bool read(const ThreadId& thread, Address address, std::span<std::byte> bytes) const = 0;
  virtual bool write(const ThreadId& thread, Address address, std::span<const std::byte> bytes) = 0;

  // What kernels have printed, and the host has not collected yet.
  virtual std::string takeOutput() = 0;
  // Abandons the launch before its next instruction, and begins it again with the same schedule,
  // between a launchEnds and a launchBegins. The caller must put global memory back. What the
  // launch has printed is not printed again.
  virtual void restart() = 0;

 protected:
  ~HeldLaunch() = default;
};

// Lanes are about to run an instruction. They include those for which its guard is false.
struct StepEvent {
  HeldLaunch& launch;
  Dim3 block;
  unsigned warp;
  LaneMask lanes;
  std::uint32_t instruction;
  std::uint32_t depth;  // Of calls; 0 in the kernel.
  // If set, this is no new step. The launch has failed, and this was the latest one. The text says
  // why, unless the user is told in another way.
  std::optional<std::string_view> failure;

  bool includes(const ThreadId& thread) const {
    return thread.warp() == warp && (lanes >> thread.lane() & 1) != 0 && thread.block == block;
  }
};

}  // namespace ocelot
