#pragma once

#include <memory>
#include <vector>

#include "executive/emulated/machine/lanes.h"
#include "executive/emulated/stepping/stepped_function.h"
#include "ocelot/trace/stepping.h"

namespace ocelot::emulated {

class PrintBuffer;

// A launch of a kernel that is stepped through. It runs on the one thread that makes this.
class SteppedLaunch final : public HeldLaunch {
 public:
  static bool isWanted(const LaunchState& launch);

  SteppedLaunch(LaunchState& launch, std::vector<std::unique_ptr<Cluster>>& clusters);
  SteppedLaunch(const SteppedLaunch&) = delete;
  ~SteppedLaunch();

  static void announceStep(const Lanes& lanes, const SteppedFunction& function);
  // For each call of printf, in any launch: false if it repeats one from before a restart.
  static bool mayPrint(PrintBuffer& buffer);
  // When the clusters have stopped. True if they are gone, and the launch is to begin again.
  bool beginsAgain();

  const LaunchInfo& info() const override { return launch_.info; }
  std::vector<Dim3> blocks() const override;
  ThreadState state(const ThreadId& thread) const override { return find(thread).state; }
  std::vector<const InstructionInfo*> stack(const ThreadId& thread) const override;
  std::optional<std::uint64_t> readRegister(const ThreadId& thread, unsigned call,
                                            std::uint32_t index) const override;
  bool writeRegister(const ThreadId& thread, unsigned call, std::uint32_t index,
                     std::uint64_t value) override;
  std::optional<Address> addressOf(const ThreadId& thread, unsigned call,
                                   std::uint32_t variable) const override;
  std::optional<Address> addressOf(const ThreadId& thread, unsigned call,
                                   std::string_view symbol) const override;
  Address windowOf(MemorySpace space) const override;
  MemorySpace spaceOf(Address address) const override;
  bool read(const ThreadId& thread, Address address, std::span<std::byte> bytes) const override;
  bool write(const ThreadId& thread, Address address, std::span<const std::byte> bytes) override;
  std::string takeOutput() override;
  void restart() override { restarts_ = true; }

 private:
  struct Position {
    ThreadState state = ThreadState::Absent;
    Warp* warp = nullptr;
    const Frame* frame = nullptr;
    const Op* op = nullptr;
  };
  struct RegisterCell {
    std::byte* row;
    Width width;
  };

  void announce(std::optional<std::string_view> failure);
  Position find(const ThreadId& thread) const;
  Position findInWarp(Warp& warp, unsigned lane) const;
  const Frame* frameOf(const ThreadId& thread, unsigned call) const;
  std::optional<RegisterCell> cellOf(const ThreadId& thread, unsigned call,
                                     std::uint32_t index) const;
  ptx::Definition definitionOf(const Frame& frame) const;
  std::optional<Address> sharedAddress(const ptx::Variable& variable) const;
  std::byte* locate(const ThreadId& thread, Address address, std::uint64_t size) const;
  template <class Copy>
  bool forEachPiece(const ThreadId& thread, Address address, std::size_t size, Copy copy) const;

  LaunchState& launch_;
  std::vector<std::unique_ptr<Cluster>>& clusters_;
  SteppedLaunch* const outer_;
  // The latest step.
  Position latest_;
  LaneMask lanes_ = 0;
  const SteppedFunction* function_ = nullptr;

  bool restarts_ = false;
  PrintBuffer* output_ = nullptr;
  std::uint64_t prints_ = 0, mostPrints_ = 0;
};

}  // namespace ocelot::emulated
