#include "executive/emulated/machine/calls.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "executive/launch.h"
#include "executive/module.h"
#include "ptx/limits.h"

namespace ocelot::emulated {
namespace {

using executive::alignUp;
using executive::LaunchStatus;

// Our frames differ in size from a GPU's, so the stack's limit is applied to the depth, as if each
// call took the least that it can there.
constexpr std::uint64_t kLeastDepthLimit = 1024;
constexpr std::uint64_t kSmallestHardwareFrame = 8;
// Parameters take room here that they do not on a GPU.
constexpr std::uint64_t kMostStackBytes = std::uint64_t{4} * ptx::kMostLocalBytes;

void copyParameters(Warp& warp, const std::vector<LocalRange>& to, std::uint32_t toBase,
                    const std::vector<LocalRange>& from, std::uint32_t fromBase) {
  constexpr std::uint32_t kPiece = LocalMemory::kPiece;
  for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    for (std::uint32_t offset = 0; offset < std::min(to[i].size, from[i].size); offset += kPiece) {
      std::byte* const target = warp.local.at(0, toBase + to[i].offset + offset);
      const std::byte* const source = warp.local.at(0, fromBase + from[i].offset + offset);
      if (warp.idle == 0) {
        std::memcpy(target, source, std::size_t{kPiece} * kWarpSize);
        continue;
      }
      for (const std::size_t lane : EachLane{warp.active}) {
        std::memcpy(target + lane * kPiece, source + lane * kPiece, kPiece);
      }
    }
  }
}

Frame& takeFrame(Warp& warp) {
  if (warp.freeFrames.empty()) return *warp.frames.emplace_back(std::make_unique<Frame>());
  Frame& frame = *warp.freeFrames.back();
  warp.freeFrames.pop_back();
  return frame;
}

// The first lane's callee. Lanes with another wait at the call for their turn.
const DecodedFunction& indirectCallee(const Op* op, Warp& warp, std::byte* registers) {
  const auto* pointers = at<Address>(registers, op->slots[0]);
  const Address pointer = pointers[firstLane(warp.active)];
  LaneMask others = 0;
  for (const unsigned lane : EachLane{warp.active}) {
    if (pointers[lane] != pointer) others |= laneBit(lane);
  }
  if (others != 0) warp.park(others, op);

  const Lanes lanes(warp, *op, warp.active);
  const LaunchState& launch = lanes.launch();
  const auto definition = launch.request.kernel->module.functionAt(pointer);
  const auto callee =
      definition ? launch.code.byDefinition.find(*definition) : launch.code.byDefinition.end();
  if (callee == launch.code.byDefinition.end() ||
      callee->second == &launch.code.functions.front()) {
    lanes.fail(LaunchStatus::IllegalAddress,
               "a call through a pointer to no function of that type");
  }
  return *callee->second;
}

[[noreturn]] void overflow(const Lanes& lanes) {
  lanes.fail(LaunchStatus::StackOverflow, "a stack overflow (see cudaLimitStackSize)");
}

std::uint32_t fixedEndOf(const Frame& frame) {
  return frame.localBase + frame.function->local.bytes;
}

// Where each lane's part of a frame ends, since lanes take and give back room at different times.
// The frame's own end is the highest of them.
class StackTops final : public ClusterState {
 public:
  using Tops = std::array<std::uint32_t, kWarpSize>;

  static Tops& of(const Lanes& lanes) {
    const Frame& frame = *lanes.warp().frame;
    Tops& tops = lanes.cluster().state<StackTops>().frames_[&frame];
    // An earlier call may have left them higher.
    if (frame.localEnd == fixedEndOf(frame)) tops.fill(frame.localEnd);
    return tops;
  }

 private:
  std::unordered_map<const Frame*, Tops> frames_;
};

std::uint32_t highest(const StackTops::Tops& tops, LaneMask lanes) {
  std::uint32_t top = 0;
  for (const unsigned lane : EachLane{lanes}) top = std::max(top, tops[lane]);
  return top;
}

}  // namespace

void setUpFrame(Warp& warp, Frame& frame, const DecodedFunction& function,
                std::uint32_t localBase) {
  frame.function = &function;
  frame.localBase = localBase;
  frame.localEnd = localBase + function.local.bytes;
  frame.localLimit =
      warp.block->launch->checked ? localBase + function.local.variableBytes : frame.localEnd;
  warp.local.reserve(frame.localEnd);
  std::ranges::copy(function.constants, at<std::uint64_t>(frame.registers, kFirstConstant));
}

const Op* runCall(const Op* op, Warp& warp, std::byte* registers) {
  const CallOperation& call = op->detail->extra->call;
  const DecodedFunction& callee =
      call.callee != nullptr ? *call.callee : indirectCallee(op, warp, registers);
  if (!callee.refusal.empty()) {
    Lanes(warp, *op, warp.active)
        .fail(LaunchStatus::IllegalInstruction, callee.refusal + "; it was called");
  }
  Frame& caller = *warp.frame;
  const std::uint64_t base = alignUp(caller.localEnd, callee.local.alignment);
  if (caller.depth >=
          std::max(kLeastDepthLimit, warp.block->launch->stackBytes / kSmallestHardwareFrame) ||
      base + callee.local.bytes > kMostStackBytes) {
    overflow(Lanes(warp, *op, warp.active));
  }

  Frame& frame = takeFrame(warp);
  const std::size_t lines = callee.registerBytes / sizeof(CacheLine);
  if (frame.storage.size() < lines) frame.storage.resize(lines);
  frame.registers = reinterpret_cast<std::byte*>(frame.storage.data());
  frame.caller = &caller;
  frame.callSite = op;
  frame.call = {op->detail->origin, caller.caller != nullptr ? &caller.call : nullptr};
  frame.lanes = warp.active;
  frame.depth = caller.depth + 1;
  frame.callerScalars.clear();
  for (const Slot slot : op[1].detail->liveScalars) {
    frame.callerScalars.push_back(*at<std::uint64_t>(registers, slot));
  }
  setUpFrame(warp, frame, callee, static_cast<std::uint32_t>(base));
  copyParameters(warp, callee.local.parameters, frame.localBase, call.arguments, caller.localBase);
  warp.enter(frame);
  return callee.entry;
}

const Op* runReturn(const Op*, Warp& warp, std::byte*) {
  Frame &frame = *warp.frame, &caller = *frame.caller;
  copyParameters(warp, frame.callSite->detail->extra->call.results, caller.localBase,
                 frame.function->local.results, frame.localBase);
  const Op* const next = frame.callSite + 1;
  const std::uint64_t* saved = frame.callerScalars.data();
  for (const Slot slot : next->detail->liveScalars)
    *at<std::uint64_t>(caller.registers, slot) = *saved++;
  warp.leaveFrame(frame, warp.active);
  warp.enter(caller);
  return warp.jump(next);
}

std::uint32_t growFrame(const Lanes& lanes, std::uint64_t size, std::uint64_t alignment) {
  Frame& frame = *lanes.warp().frame;
  if (size > ptx::kMostLocalBytes || alignment > ptx::kMostLocalBytes) overflow(lanes);
  StackTops::Tops& tops = StackTops::of(lanes);
  // Parameters are copied in whole pieces, so the room cannot share one with the frame.
  const std::uint64_t offset = alignUp(highest(tops, lanes.active()),
                                       std::max<std::uint64_t>(alignment, LocalMemory::kPiece));
  if (offset + size > kMostStackBytes) overflow(lanes);
  const auto end = static_cast<std::uint32_t>(offset + size);
  for (const unsigned lane : lanes.each()) tops[lane] = end;
  frame.localLimit = frame.localEnd = std::max(frame.localEnd, end);
  lanes.warp().local.reserve(frame.localEnd);
  return static_cast<std::uint32_t>(offset);
}

void saveStack(const Lanes& lanes, std::uint32_t* saved) {
  const StackTops::Tops& tops = StackTops::of(lanes);
  for (const unsigned lane : lanes.each()) saved[lane] = tops[lane];
}

void restoreStack(const Lanes& lanes, const std::uint32_t* saved) {
  Frame& frame = *lanes.warp().frame;
  StackTops::Tops& tops = StackTops::of(lanes);
  for (const unsigned lane : lanes.each())
    tops[lane] = std::clamp(saved[lane], fixedEndOf(frame), tops[lane]);
  frame.localEnd = highest(tops, frame.lanes & lanes.warp().alive);
  frame.localLimit = std::min(frame.localLimit, frame.localEnd);
}

}  // namespace ocelot::emulated
