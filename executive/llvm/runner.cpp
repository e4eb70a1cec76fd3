// Moves warps between the interpreter's scheduler and compiled code.
#include "executive/llvm/runner.h"

#include <xmmintrin.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "executive/emulated/decode/analysis.h"
#include "executive/emulated/handlers/control.h"
#include "executive/emulated/machine/collectives.h"
#include "executive/llvm/rows.h"
#include "executive/llvm/windows.h"

namespace ocelot::jit {
namespace {

using emulated::Block;
using emulated::EachLane;
using emulated::firstLane;
using emulated::Group;
using emulated::laneBit;
using emulated::Op;
using emulated::Warp;
using emulated::WarpMask;

// Of barriers in one go. Then the scheduler looks round, as it does between rounds.
constexpr unsigned kMostPhases = 128;
// In place of a hand-over: an op has thrown.
constexpr Index kFailed = kAllExited - 1;

void expand(const ShapedRows& rows, const Warp& warp) {
  for (const Place& row : rows) expandRow(row, warp.registers);
}

// Compiled code keeps one copy of each scalar for all the groups of a warp. False if they differ.
bool shareScalars(Warp& warp, const Op* op, std::span<const Group> groups) {
  const std::span<const emulated::Slot> running = op->detail->liveScalars;
  boost::container::small_vector<emulated::Slot, 32> taken(running.begin(), running.end());
  for (const Group& group : groups) {
    const std::uint64_t* saved =
        warp.savedScalars.data() + std::size_t{firstLane(group.lanes)} * warp.savedStride;
    for (const emulated::Slot slot : group.pc->detail->liveScalars) {
      auto& scalar = *emulated::at<std::uint64_t>(warp.registers, slot);
      if (std::ranges::find(taken, slot) == taken.end()) {
        taken.push_back(slot);
        scalar = *saved;
      }
      if (scalar != *saved++) return false;
    }
  }
  return true;
}

class Runner final : public emulated::Accelerator, Context {
 public:
  Runner(std::shared_ptr<const Variant> variant, const Block& block)
      : variant_(std::move(variant)),
        plan_(variant_->plan),
        bridge_(variant_->bridge),
        code_(*variant_->code),
        kernel_(block.launch->code.functions.front()),
        waitingLanes_(plan_.blocks.size()),
        windows_(bridge_.windows.size()) {
    for (const Warp& warp : block.warps) allLanes_[warp.index] = warp.kernelFrame.lanes;
    if (plan_.hasShortCuts) findIdlers(block);
    waiting = waitingLanes_.data();
    windows = windows_.data();
    moveWindow = [](Context* context, Index window, Address address) -> std::uint32_t {
      return static_cast<Runner*>(context)->moveWindowTo(window, address);
    };
    interpret = [](Context* context, Index program, LaneMask lanes) {
      return static_cast<Runner*>(context)->interpretSafely(program, lanes);
    };
  }

  void mayGoOn(std::uint64_t& next, std::uint64_t end) override { following_ = {&next, end}; }

  WarpMask runInStep(Block& block) override {
    const Following following = std::exchange(following_, {});
    if (!enterInStep(block)) return block.ready;
    attach(block, block.alive);
    idlers = idlers_.data();
    interpreted_ = false;
    const Index first = entry;
    WarpMask live = block.alive;
    for (phases = kMostPhases;; --phases) {
      Index outcome = call(live, emulated::kAllLanes);
      const auto isOver = [&] {
        return outcome == kAllExited && live == block.alive && block.barriersInUse == 0;
      };
      while (isOver() && startFollowing(block, following)) {
        entry = first;
        outcome = call(live, emulated::kAllLanes);
      }
      if (isOver()) {
        for (Warp& warp : block.warps) warp.alive = 0;
        return block.alive = block.ready = 0;
      }
      if (plan_.hasShortCuts) {
        for (const unsigned index : EachLane{live & idlers[entry].warps})
          stops[index] = idlers[entry].stop;
      }
      if (outcome < kAllExited) return breakStep(block, live, outcome);
      WarpMask exited = 0;
      const Index stop = commonStop(live, exited);
      const Index next = stop != kNone ? blockAt(bridge_.blocks[stop].barrier + 1) : kNone;
      if (next == kNone || phases == 0) {
        for (const unsigned index : EachLane{live}) settle(block.warps[index]);
        return 0;
      }
      for (const unsigned index : EachLane{exited}) settle(block.warps[index]);
      live &= ~exited;
      entry = next;
    }
  }

  const Op* run(Warp& warp, const Op* op) override {
    if (warp.frame != &warp.kernelFrame || !enter(warp, op)) return op;
    attach(*warp.block, laneBit(warp.index));
    phases = 0;
    idlers = noIdlers_.data();
    const Index outcome = call(laneBit(warp.index), warp.active);
    if (outcome < kAllExited) return handOver(warp, outcome);
    settle(warp);
    return nullptr;
  }

 private:
  struct Following {
    std::uint64_t* next = nullptr;
    std::uint64_t end = 0;
  };

  void findIdlers(const Block& block) {
    idlers_.resize(plan_.blocks.size());
    noIdlers_.resize(plan_.blocks.size());
    for (const ShortCut& way : bridge_.shortCuts) {
      Idlers& idle = idlers_[way.entry] =
          way.barrier == kNone ? Idlers{0, kExited, kNone}
                               : Idlers{0, way.barrier, plan_.blocks[way.barrier].next.target};
      for (const Warp& warp : block.warps) {
        const LaneMask set = *emulated::at<LaneMask>(warp.kernelFrame.registers, way.predicate);
        if (((way.value ? ~set : set) & warp.kernelFrame.lanes) == 0)
          idle.warps |= laneBit(warp.index);
      }
    }
  }

  // Until the interpreter has had a hand in a block, its warps are as they were when it started.
  bool startFollowing(Block& block, Following following) {
    if (following.next == nullptr || *following.next == following.end || interpreted_) return false;
    ++*following.next;
    const Dim3 grid = block.launch->clusterGrid;
    auto& [x, y, z] = block.index;
    if (++x == grid.x) x = 0, ++y;
    if (y == grid.y) y = 0, ++z;
    blockIndex[0] = x, blockIndex[1] = y, blockIndex[2] = z;
    alive = allLanes_;
    phases = kMostPhases;
    return true;
  }

  Index blockAt(const Op* op) const { return kernel_.analysis->entered[op - kernel_.ops.data()]; }

  void attach(Block& block, WarpMask chosen) {
    // Each block has its own shared memory, and a call may free what a window shows.
    if (std::exchange(block_, &block) != &block || plan_.hasCalls)
      std::ranges::fill(windows_, Window{});
    registers = block.warps[0].kernelFrame.registers;
    blockIndex = block.index;
    for (const unsigned index : EachLane{chosen}) {
      alive[index] = block.warps[index].alive;
      if (plan_.usesLocalMemory) noteLocalMemory(block.warps[index]);
    }
  }

  void noteLocalMemory(Warp& warp) { local[warp.index] = warp.local.at(0, 0); }

  bool moveWindowTo(Index window, Address address) {
    const Window moved =
        windowAround(bridge_.windows[window], block_->warps[firstLane(warps)], address);
    return moved.count != 0 && std::exchange(windows_[window], moved) != moved;
  }

  Index call(WarpMask chosen, LaneMask lanes) {
    warps = chosen;
    active = lanes;
    if (plan_.hasOwnFloatMode) _mm_setcsr(bridge_.controlWord);
    const Index outcome = code_(this);
    if (plan_.hasOwnFloatMode) _mm_setcsr(emulated::controlWordFor({}));
    if (outcome == kFailed) std::rethrow_exception(failure_);
    return outcome;
  }

  bool enterInStep(Block& block) {
    if (block.alive == 0 || block.ready != block.alive || block.barriersInUse != 0) return false;
    const Op* const op = block.warps[firstLane(block.alive)].pc;
    for (const unsigned index : EachLane{block.alive}) {
      const Warp& warp = block.warps[index];
      if (warp.pc != op || warp.idle != 0 || warp.frame != &warp.kernelFrame) return false;
    }
    entry = blockAt(op);
    if (entry == kNone) return false;
    for (const Place& row : bridge_.blocks[entry].rows) {
      for (const unsigned index : EachLane{block.alive}) {
        if (!condenseRow(row, block.warps[index].registers, block.warps[index].active))
          return false;
      }
    }
    return true;
  }

  // Whether the groups of a warp are where compiled code itself could have left them.
  bool enter(Warp& warp, const Op* op) {
    entry = blockAt(op);
    if (entry == kNone || !warp.yielded.empty() || !warp.blocked.empty()) return false;
    const std::span<const Group> groups(warp.ready.data(), warp.readyCount);
    const std::vector<Index>& frontier = plan_.blocks[entry].frontier;
    for (const Group& group : groups) {
      if (group.frame != warp.frame || !std::ranges::binary_search(frontier, blockAt(group.pc)))
        return false;
    }
    if ((!groups.empty() && !shareScalars(warp, op, groups)) || !condenseRows(warp, groups))
      return false;
    for (const Group& group : groups) waiting[blockAt(group.pc)] |= group.lanes;
    warp.readyCount = 0;
    return true;
  }

  bool condenseRows(Warp& warp, std::span<const Group> groups) const {
    boost::container::small_vector<std::pair<Place, LaneMask>, 16> rows;
    const auto need = [&](Index block, LaneMask lanes) {
      for (const Place& row : bridge_.blocks[block].rows) {
        const auto known =
            std::ranges::find(rows, row.slot, [](const auto& r) { return r.first.slot; });
        (known != rows.end() ? *known : rows.emplace_back(row, 0)).second |= lanes;
      }
    };
    need(entry, warp.active);
    for (const Group& group : groups) need(blockAt(group.pc), group.lanes);
    return std::ranges::all_of(
        rows, [&](const auto& r) { return condenseRow(r.first, warp.registers, r.second); });
  }

  // The barrier at which all the warps that have not exited stand, if there is just one.
  Index commonStop(WarpMask live, WarpMask& exited) const {
    Index all = kExited, any = 0;
    for (const unsigned index : EachLane{live}) {
      const bool left = stops[index] == kExited;
      exited |= WarpMask{left} << index;
      all &= stops[index];
      any |= left ? 0 : stops[index];
    }
    return all == any ? all : kNone;
  }

  void gather(Warp& warp, LaneMask running) const {
    warp.alive = alive[warp.index];
    warp.setActive(running);
    warp.enter(warp.kernelFrame);
  }

  // Tells the scheduler that the warp has exited, or stands at a barrier.
  void settle(Warp& warp) {
    const Index stop = stops[warp.index];
    if (stop == kExited) {
      warp.alive = 0;
      return warp.block->warpExited(warp.index);
    }
    gather(warp, alive[warp.index]);
    expand(bridge_.blocks[plan_.blocks[stop].next.target].rows, warp);
    emulated::runBarrier(bridge_.blocks[stop].barrier, warp, warp.registers);
  }

  WarpMask breakStep(Block& block, WarpMask live, Index outcome) {
    const unsigned stopped = firstLane(warps);
    for (const unsigned index : EachLane{warps & ~laneBit(stopped)}) {
      Warp& warp = block.warps[index];
      gather(warp, alive[index]);
      expand(bridge_.blocks[entry].rows, warp);
      warp.pc = bridge_.blocks[entry].start;
    }
    for (const unsigned index : EachLane{live & ~warps}) settle(block.warps[index]);
    Warp& warp = block.warps[stopped];
    const Op* const op = handOver(warp, outcome);
    if (op == nullptr) return warps & ~laneBit(stopped);
    warp.pc = op;
    return warps;
  }

  const Op* handOver(Warp& warp, Index number) {
    const HandOver& way = bridge_.handOvers[number];
    gather(warp, alive[warp.index]);
    expand(way.rows, warp);
    for (Index block = 0; warp.active != active; ++block) {
      if (waiting[block] == 0) continue;
      expand(bridge_.blocks[block].rows, warp);
      warp.park(std::exchange(waiting[block], 0), bridge_.blocks[block].start);
    }
    if (way.controlWord != emulated::controlWordFor({})) _mm_setcsr(way.controlWord);
    if (!way.endsTurn) return way.op;
    warp.block->cluster->endSlice(warp, way.op);
    return nullptr;
  }

  // No exception may pass through compiled code.
  Index interpretSafely(Index program, LaneMask lanes) {
    try {
      return runProgram(bridge_.programs[program], lanes) + 1;
    } catch (...) {
      failure_ = std::current_exception();
      return kFailed + 1;
    }
  }

  Index runProgram(const Program& program, LaneMask lanes) {
    interpreted_ = true;
    Warp& warp = block_->warps[firstLane(warps)];
    warp.alive = alive[warp.index];
    warp.setActive(lanes);
    expand(program.inputs, warp);
    if (program.before != kNone && emulated::mustWait(bridge_.handOvers[program.before].op, warp))
      return program.before;
    for (const Op* op = program.ops.data(); op != nullptr;) op = op->run(op, warp, warp.registers);
    if (plan_.usesLocalMemory) noteLocalMemory(warp);
    const auto condensed = [&](const Place& row) {
      return condenseRow(row, warp.registers, lanes);
    };
    return std::ranges::all_of(program.outputs, condensed) ? kNone : program.after;
  }

  const std::shared_ptr<const Variant> variant_;
  const Plan& plan_;
  const Bridge& bridge_;
  const CompiledCode code_;
  const emulated::DecodedFunction& kernel_;
  std::vector<LaneMask> waitingLanes_;
  std::vector<Window> windows_;
  std::vector<Idlers> idlers_, noIdlers_;
  std::array<LaneMask, kMostWarps> allLanes_{};
  Following following_;
  bool interpreted_ = false;
  Block* block_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

std::shared_ptr<emulated::Accelerator> makeRunner(std::shared_ptr<const Variant> variant,
                                                  const Block& block) {
  return std::make_shared<Runner>(std::move(variant), block);
}

}  // namespace ocelot::jit
