// What the generators that measure launches have in common.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "ocelot/trace/instruction_events.h"
#include "ocelot/trace/per_block.h"
#include "trace/metrics/metrics.h"
#include "trace/metrics/output.h"

namespace ocelot::metrics {

// Hears of the kernels that --kernel-name selects.
class KernelWatcher : public Generator {
 public:
  KernelWatcher(Setup setup, Events events) : setup_(std::move(setup)), events_(events) {}

  Events subscriptions() const final { return events_ | Events::Launches; }
  Events subscriptionsFor(std::string_view kernel) const final;

 protected:
  const MetricSettings& settings() const { return setup_.settings; }
  Output& output() const { return *setup_.output; }

  // Writes one row, after the launch's number and kernel.
  template <class... Fields>
  void writeRow(const Table& table, const LaunchInfo& launch, const Fields&... fields) const {
    Rows rows;
    rows.add(launch.id, launch.kernel, fields...);
    output().append(table, rows);
  }

 private:
  const Setup setup_;
  const Events events_;
};

// What is counted. Each metric gives the members their meaning, and leaves out those it needs not.
struct Site {
  const InstructionInfo* instruction = nullptr;
  const InstructionInfo* previous = nullptr;
  unsigned variant = 0;

  bool operator==(const Site&) const = default;
};

struct Counters {
  std::array<std::uint64_t, 6> sums{};
  std::uint64_t least = UINT64_MAX, most = 0;

  std::uint64_t& operator[](std::size_t index) { return sums[index]; }
  std::uint64_t operator[](std::size_t index) const { return sums[index]; }
  void merge(const Counters& other);
};

// Counts for each block with no lock, and adds a block's counts to its launch's when it ends.
class Metric : public KernelWatcher {
 public:
  Metric(Setup setup, Events events) : KernelWatcher(std::move(setup), events | Events::Blocks) {}

  bool threadSafe() const final { return true; }
  void blockBegins(const BlockEvent& event) override;
  void blockEnds(const BlockEvent& event) override;
  void launchEnds(const LaunchInfo& launch) final;

 protected:
  // By function and instruction, so that rows do not depend on addresses.
  struct InProgramOrder {
    bool operator()(const Site& a, const Site& b) const;
  };
  using Totals = std::map<Site, Counters, InProgramOrder>;
  // The first sums of a site that counts how often lanes come by.
  enum : std::uint8_t { kWarps, kThreads };

  Counters& at(const BlockEvent& event, const Site& site = {}) { return blocks_[event.slot][site]; }
  static void countLanes(Counters& counters, LaneMask lanes, std::uint64_t times = 1) {
    counters[kWarps] += times;
    counters[kThreads] += times * std::popcount(lanes);
  }
  virtual void write(const LaunchInfo& launch, Totals& totals) = 0;

 private:
  struct Hash {
    std::size_t operator()(const Site& site) const noexcept {
      return std::bit_cast<std::size_t>(site.instruction) +
             31 * std::bit_cast<std::size_t>(site.previous) + site.variant;
    }
  };
  using Counts = std::unordered_map<Site, Counters, Hash>;

  PerBlock<Counts> blocks_;
  std::mutex mutex_;
  std::map<std::uint64_t, Counts> launches_;
};

// Calls `visit(lane, thread)`, where `thread` is the linear index in the block.
template <class Visit>
void forEachThread(const WarpEvent& event, Visit visit) {
  for (LaneMask rest = event.lanes; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    visit(lane, event.warp * kWarpSize + lane);
  }
}

std::uint64_t linearBlock(const BlockEvent& event);
// "file:line", or nothing without line information.
std::string sourceOf(const InstructionInfo& instruction);
bool isAmong(std::string_view word, std::initializer_list<std::string_view> words);
// Of these modifiers.
bool hasAny(const ListedInstruction& instruction, std::initializer_list<std::string_view> words);
std::span<const ListedInstruction> runAt(const InstructionInfo& first);
inline bool diverges(const BranchEvent& event) {
  const LaneMask taken = event.taken & event.lanes;
  return taken != 0 && taken != event.lanes;
}
// Whether it reads or writes memory.
bool isMemoryOpcode(std::string_view opcode);

// A log's rows are written once they are this long, and when a launch ends.
inline constexpr std::size_t kLogBufferBytes = std::size_t{1} << 16;

}  // namespace ocelot::metrics
