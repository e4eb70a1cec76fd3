#include "executive/emulated/machine/collectives.h"

#include <fmt/core.h>

#include <cstring>

#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/machine/deadlock.h"
#include "executive/emulated/machine/lanes.h"
#include "executive/emulated/machine/sync_faults.h"

namespace ocelot::emulated {
namespace {

constexpr Slot kRowBytes = kWarpSize * sizeof(std::uint64_t);

// Null if the instruction is for the whole warp.
const LaneMask* memberMasks(const Op* op, std::byte* registers) {
  const OpDetail& detail = *op->detail;
  if (detail.slots.size() == detail.extra->widths.size()) return nullptr;
  return at<LaneMask>(registers, detail.slots.back());
}

LaneMask lanesNaming(LaneMask members, LaneMask candidates, const LaneMask* masks) {
  if (masks == nullptr) return members == kAllLanes ? candidates : 0;
  LaneMask found = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    found |= kLaneBits<LaneMask>[lane] & -static_cast<LaneMask>(masks[lane] == members);
  }
  return found & candidates;
}

// A blocked group's `pc` is the op after its collective.
const Op* collectiveOf(const Group& group) { return group.pc - 1; }

void copyLanes(Width width, LaneMask lanes, std::byte* to, const std::byte* from) {
  if (width == Width::Predicate) {
    auto& mask = *reinterpret_cast<LaneMask*>(to);
    mask = (mask & ~lanes) | (*reinterpret_cast<const LaneMask*>(from) & lanes);
    return;
  }
  const std::size_t size = width == Width::Word ? 4 : 8;
  for (const unsigned lane : EachLane{lanes})
    std::memcpy(to + lane * size, from + lane * size, size);
}

// The lanes may be at different instructions, so their operands are brought together first.
void runTogether(Warp& warp, const Op* op, LaneMask lanes) {
  const OpDetail& detail = *op->detail;
  const std::vector<Width>& widths = detail.extra->widths;
  std::vector<CacheLine> lines(widths.size() * kRowBytes / sizeof(CacheLine));
  auto* const rows = reinterpret_cast<std::byte*>(lines.data());
  std::vector<Slot> slots;
  for (Slot i = 0; i < widths.size(); ++i) slots.push_back(i * kRowBytes);

  const auto operandOf = [](const Group& group, std::size_t i) {
    return group.frame->registers + collectiveOf(group)->detail->slots[i];
  };
  for (const Group& group : warp.blocked) {
    if ((group.lanes & lanes) == 0) continue;
    for (std::size_t i = detail.resultCount; i < widths.size(); ++i) {
      copyLanes(widths[i], group.lanes & lanes, rows + slots[i], operandOf(group, i));
    }
  }
  Lanes together(warp, *op, lanes, rows, slots.data());
  detail.extra->effect(together);

  for (Group& group : warp.blocked) {
    const LaneMask done = group.lanes & lanes, left = group.lanes & ~lanes;
    if (done == 0) continue;
    for (std::size_t i = 0; i < detail.resultCount; ++i) {
      copyLanes(widths[i], done, operandOf(group, i), rows + slots[i]);
    }
    warp.copyScalars(group, done);
    if (left != 0) warp.copyScalars(group, left);
    warp.makeReady({group.frame, group.pc, done});
    group.lanes = left;
  }
  std::erase_if(warp.blocked, [](const Group& group) { return group.lanes == 0; });
}

LaneMask blockedWith(const Warp& warp, const OpExtra& kind, LaneMask members) {
  LaneMask present = 0;
  for (const Group& group : warp.blocked) {
    const Op* op = collectiveOf(group);
    const OpExtra& other = *op->detail->extra;
    if (other.rendezvous != kind.rendezvous || other.widths != kind.widths) continue;
    present |= lanesNaming(members, group.lanes, memberMasks(op, group.frame->registers));
  }
  return present;
}

bool completeOne(Warp& warp) {
  for (const Group& group : warp.blocked) {
    const Op* op = collectiveOf(group);
    const LaneMask* masks = memberMasks(op, group.frame->registers);
    for (LaneMask left = group.lanes; left != 0;) {
      const LaneMask members = masks != nullptr ? masks[firstLane(left)] : kAllLanes;
      const LaneMask present = blockedWith(warp, *op->detail->extra, members);
      if ((members & warp.alive & ~present) == 0) {
        runTogether(warp, op, present);
        return true;
      }
      left &= ~present;
    }
  }
  return false;
}

bool needsIdleLanes(const Warp& warp, const LaneMask* masks) {
  if (warp.idle == 0) return false;
  if (masks == nullptr) return true;
  LaneMask named = 0;
  for (const unsigned lane : EachLane{warp.active}) named |= masks[lane];
  return (named & warp.idle) != 0;
}

}  // namespace

bool mustWait(const Op* op, const Warp& warp) {
  return needsIdleLanes(warp, memberMasks(op, warp.registers));
}

void completeCollectives(Warp& warp) {
  while (completeOne(warp)) {
  }
  warp.enter(*warp.frame);
}

const Op* runCollective(const Op* op, Warp& warp, std::byte* registers) {
  const LaneMask* masks = memberMasks(op, registers);
  if (masks != nullptr && warp.block->launch->watchesSync)
    checkMemberMasks(Lanes(warp, *op, warp.active), masks);
  if (needsIdleLanes(warp, masks)) {
    warp.saveScalars(warp.blocked.emplace_back(Group{warp.frame, op + 1, warp.active}));
    warp.setActive(0);
    completeCollectives(warp);
    return unlessAtBarrier(warp, warp.runNextGroup());
  }
  for (LaneMask left = warp.active; left != 0;) {
    Lanes lanes(warp, *op,
                masks != nullptr ? lanesNaming(masks[firstLane(left)], left, masks) : left);
    left &= ~lanes.active();
    op->detail->extra->effect(lanes);
  }
  return unlessAtBarrier(warp, op + 1);
}

LaneMask membersAwaitedBy(const Group& blocked) {
  const LaneMask* masks = memberMasks(collectiveOf(blocked), blocked.frame->registers);
  return masks != nullptr ? masks[firstLane(blocked.lanes)] : kAllLanes;
}

void reportStuckLanes(Warp& warp) {
  if (warp.block->launch->watchesSync) abortInDeadlock(warp);
  const Group &first = warp.blocked.front(), &last = warp.blocked.back();
  std::string what = "a deadlock of lanes that wait for others with another mask";
  if (collectiveOf(first) != collectiveOf(last)) {
    what = fmt::format("a deadlock with lanes {:#x} of the same warp, which wait at {},",
                       last.lanes, collectiveOf(last)->detail->origin->describe());
  }
  Lanes(warp, *collectiveOf(first), first.lanes).fail(executive::LaunchStatus::Failure, what);
}

}  // namespace ocelot::emulated
