#include "executive/emulated/machine/block.h"

#include <algorithm>
#include <limits>

#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/machine/calls.h"
#include "executive/emulated/machine/deadlock.h"
#include "executive/emulated/machine/events.h"
#include "executive/emulated/machine/op_search.h"
#include "executive/emulated/machine/speedup.h"
#include "executive/launch.h"
#include "executive/memory/device_memory.h"
#include "executive/recording/launch_watch.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/synchronization_events.h"
#include "ocelot/trace/warp_events.h"

namespace ocelot::emulated {
namespace {

using executive::alignUp;

// In returns to the dispatcher, most of which are trips round a loop.
constexpr unsigned kSliceLength = 4096;
// A loop that is not known to poll may still be waiting for other lanes, so they do get a turn.
constexpr unsigned kSlicesBeforeYield = 1024;
constexpr unsigned kRoundsBeforeBusy = 256;
constexpr unsigned kPollingRoundsBeforeCatchUp = 128;
// Lets a whole row be read around the active lanes' addresses.
constexpr std::size_t kSharedSlack = kWarpSize * sizeof(std::uint64_t);

constexpr LaneMask lowBits(std::uint64_t count) {
  return count >= 32 ? kAllLanes : laneBit(count) - 1;
}

template <class Bits>
const Op* blendResult(const Op* op, Warp& warp, std::byte* registers) {
  blendRow(at<Bits>(registers, op->slots[0]), at<Bits>(registers, kScratchRow), warp.idle);
  return runNext(op, warp, registers);
}

unsigned anyOf(WarpMask warps, executive::Random& random) {
  for (unsigned skipped = random.below(std::popcount(warps)); skipped > 0; --skipped)
    warps &= warps - 1;
  return firstLane(warps);
}

template <class T>
void growTo(std::vector<T>& vector, std::size_t size) {
  if (vector.size() < size) vector.resize(size);
}

void numberThreads(Block& block, Dim3 shape) {
  Dim3 thread{0, 0, 0};
  for (Warp& warp : block.warps) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      warp.threadIndex[0][lane] = thread.x;
      warp.threadIndex[1][lane] = thread.y;
      warp.threadIndex[2][lane] = thread.z;
      if (++thread.x < shape.x) continue;
      thread.x = 0;
      if (++thread.y < shape.y) continue;
      thread.y = 0;
      ++thread.z;
    }
  }
}

// Forgets whatever an aborted launch left.
void bindWarp(Warp& warp, Block& block, unsigned index) {
  const LaunchState& launch = *block.launch;
  const DecodedFunction& kernel = launch.code.functions.front();
  warp.index = index;
  warp.block = &block;
  warp.pages = &launch.memory.pages(launch.info.device);
  if (launch.request.watch != nullptr) warp.pages = &launch.request.watch->pages(*warp.pages);
  warp.bounds = launch.bounds.data();
  warp.shufflesLanes = launch.seed != 0;
  warp.blendResult = {forThisCpu<blendResult<std::uint32_t>>(),
                      forThisCpu<blendResult<std::uint64_t>>()};
  warp.readyCount = 0;
  warp.yielded.clear();
  warp.blocked.clear();
  warp.freeFrames.clear();
  for (const auto& frame : warp.frames) warp.freeFrames.push_back(frame.get());
  warp.savedStride = launch.code.mostLiveScalars;
  growTo(warp.savedScalars, std::size_t{kWarpSize} * warp.savedStride);
  warp.clusterArrivals = {};
  warp.kernelFrame.registers = reinterpret_cast<std::byte*>(block.registers.data()) +
                               std::size_t{index} * kernel.registerBytes;
  warp.kernelFrame.lanes = lowBits(launch.info.block.volume() - std::uint64_t{index} * kWarpSize);
  setUpFrame(warp, warp.kernelFrame, kernel, 0);
}

void bindBlock(Block& block) {
  const LaunchState& launch = *block.launch;
  const DecodedFunction& kernel = launch.code.functions.front();
  const std::size_t warpCount = alignUp(launch.info.block.volume(), kWarpSize) / kWarpSize;
  growTo(block.warpStorage, warpCount);
  block.warps = std::span(block.warpStorage).first(warpCount);
  growTo(block.registers, warpCount * kernel.registerBytes / sizeof(CacheLine));
  numberThreads(block, launch.info.block);

  const Bounds& shared = launch.bounds[kAnyShared];
  growTo(block.sharedStorage,
         alignUp(shared.begin + shared.size + 2 * kSharedSlack, sizeof(CacheLine)) /
             sizeof(CacheLine));
  block.barriers = {};

  for (unsigned index = 0; index < warpCount; ++index) {
    Warp& warp = block.warps[index];
    bindWarp(warp, block, index);
    warp.shared = block.shared();
    warp.sharedBegin = shared.begin;
    warp.sharedSize = shared.size;
    warp.alive = kAllLanes;
    warp.setActive(kAllLanes);
    warp.enter(warp.kernelFrame);
    for (const Op* op = kernel.ops.data(); op != nullptr;) op = op->run(op, warp, warp.registers);
  }
}

// Correct programs copy unset bytes, such as a structure's padding. In a launch that must repeat,
// those may not depend on what ran before.
void forgetEarlierBlock(Block& block) {
  const Warp& first = block.warps.front();
  const std::uint32_t end = first.sharedBegin + first.sharedSize;
  const std::uint32_t begin =
      block.launch->code.usesReservedShared ? 0 : executive::kReservedSharedBytes;
  std::fill(block.shared() + std::min(begin, end), block.shared() + end, std::byte{0});
  const std::uint32_t localBytes = block.launch->code.functions.front().local.variableBytes;
  if (localBytes == 0) return;
  for (Warp& warp : block.warps) {
    std::fill_n(warp.local.at(0, 0), alignUp(localBytes, LocalMemory::kPiece) * kWarpSize,
                std::byte{0});
  }
}

void emitForBlocks(Cluster& cluster, void (Generator::*callback)(const BlockEvent&)) {
  if (!cluster.launch->hooks.wants(Events::Blocks)) return;
  for (const Block& block : cluster.blocks) {
    cluster.launch->hooks.emit(Events::Blocks, callback, eventOf(block));
  }
}

}  // namespace

std::byte* Block::shared() {
  return reinterpret_cast<std::byte*>(sharedStorage.data()) + kSharedSlack;
}

void Block::release(Barrier& barrier) {
  announce(*this, &Generator::barrierCompletes, static_cast<unsigned>(&barrier - barriers.data()),
           barrier.arrived, barrier.waiting, (alive & ~barrier.waiting) == 0);
  ready |= barrier.waiting;
  if (barrier.voters != 0) {
    for (const unsigned index : EachLane{barrier.waiting}) {
      warps[index].barrierVotes = barrier.votes;
      warps[index].barrierVoters = barrier.voters;
    }
  }
  barriersInUse &= ~laneBit(&barrier - barriers.data());
  barrier = {};
}

void Block::warpExited(unsigned warp) {
  alive &= ~laneBit(warp);
  ready &= ~laneBit(warp);
  for (const unsigned number : EachLane{barriersInUse}) {
    if (complete(barriers[number])) release(barriers[number]);
  }
}

void Cluster::bind(LaunchState& state) {
  launch = &state;
  accelerator = nullptr;
  states_.clear();
  blocks.resize(state.clusterShape.volume());
  for (unsigned rank = 0; rank < blocks.size(); ++rank) {
    blocks[rank].rank = rank;
    blocks[rank].cluster = this;
    blocks[rank].launch = &state;
  }
  for (Block& block : blocks) bindBlock(block);
}

void Cluster::start(std::uint64_t index) {
  const Dim3 shape = launch->clusterShape, grid = launch->clusterGrid;
  const Dim3 position =
      index < grid.x ? Dim3{static_cast<std::uint32_t>(index), 0, 0} : grid.coordinatesOf(index);
  const DecodedFunction& kernel = launch->code.functions.front();
  for (Block& block : blocks) {
    const Dim3 inner = block.rank == 0 ? Dim3{0, 0, 0} : shape.coordinatesOf(block.rank);
    block.index = {position.x * shape.x + inner.x, position.y * shape.y + inner.y,
                   position.z * shape.z + inner.z};
    block.ready = block.alive = lowBits(block.warps.size());
    if (block.barriersInUse != 0) block.barriers = {};
    block.barriersInUse = 0;
    if (launch->request.watch != nullptr) forgetEarlierBlock(block);
    for (Warp& warp : block.warps) {
      warp.active = warp.alive = warp.kernelFrame.lanes;
      warp.idle = 0;
      warp.pc = kernel.entry;
      if (warp.kernelFrame.localEnd != kernel.local.bytes)
        setUpFrame(warp, warp.kernelFrame, kernel, 0);
      warp.frame = &warp.kernelFrame;
      warp.registers = warp.kernelFrame.registers;
      warp.nextWaiting = std::numeric_limits<std::uintptr_t>::max();
      warp.polls = warp.slices = warp.followers = 0;
      if (countsArrivals) warp.clusterArrivals = {};
    }
  }
  countsArrivals = false;
  pollingRoundsSinceCatchUp_ = 0;
  if (launch->seed != 0) random = {launch->seed, index};
  emitForBlocks(*this, &Generator::blockBegins);
}

void Cluster::endSlice(Warp& warp, const Op* next) {
  sliceEnded_ = true;
  // Only where a basic block starts can lanes be set aside.
  const bool yields = ++warp.slices >= kSlicesBeforeYield && next->detail->startsBlock;
  warp.pc = yields ? warp.yieldGroup(next) : next;
  if (yields) polled = true;
}

void Cluster::runRound(Block& block) {
  const bool shuffles = launch->seed != 0;
  Accelerator* const compiled = accelerator.get();
  for (WarpMask pending = compiled != nullptr ? compiled->runInStep(block) : block.ready;
       pending != 0;) {
    unsigned index = firstLane(pending);
    if (shuffles) index = anyOf(pending, random);
    pending &= ~laneBit(index);
    Warp& warp = block.warps[index];
    const Op* op = warp.pc;
    for (int left = kSliceLength; op != nullptr; --left) {
      if (left <= 0 && op->detail->startsBlock) {
        endSlice(warp, op);
        break;
      }
      if (compiled != nullptr && (op = compiled->run(warp, op)) == nullptr) break;
      op = op->run(op, warp, warp.registers);
    }
  }
}

Cluster::Outcome Cluster::run(unsigned patience) {
  sliceEnded_ = false;
  for (unsigned round = 0, pollingRounds = 0;; ++round) {
    polled = false;
    WarpMask alive = 0, ready = 0;
    for (Block& block : blocks) {
      runRound(block);
      alive |= block.alive;
      ready |= block.ready;
    }
    if (launch->aborted.load(std::memory_order_relaxed)) throw LaunchAborted{};
    if (alive == 0) {
      finish();
      return Outcome::Finished;
    }
    if (ready == 0) reportDeadlock();
    if (polled && ++pollingRoundsSinceCatchUp_ == kPollingRoundsBeforeCatchUp) catchUp();
    if (polled && (++pollingRounds >= patience || sliceEnded_)) return Outcome::Waiting;
    if (sliceEnded_ || round >= kRoundsBeforeBusy)
      return pollingRounds > 0 ? Outcome::Waiting : Outcome::Busy;
  }
}

void Cluster::catchUp() {
  pollingRoundsSinceCatchUp_ = 0;
  for (const auto& [type, state] : states_) state->catchUp();
}

void Cluster::finish() {
  // A state may make another as it finishes.
  for (std::size_t i = 0; i < states_.size(); ++i) states_[i].second->finish();
  states_.clear();
  emitForBlocks(*this, &Generator::blockEnds);
}

void Cluster::reportDeadlock() {
  if (launch->watchesSync) abortInDeadlock(*this);
  Block& block = *std::ranges::find_if(blocks, [](const Block& b) { return b.alive != 0; });
  Warp& warp = block.warps[firstLane(block.alive)];
  Lanes(warp, *barrierBefore(*warp.frame->function, warp.pc), warp.active)
      .fail(executive::LaunchStatus::Failure,
            "a deadlock, as no barrier of the block can complete,");
}

}  // namespace ocelot::emulated
