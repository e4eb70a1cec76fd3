#include "executive/emulated/machine/warp.h"

#include <limits>

#include "executive/emulated/machine/collectives.h"

namespace ocelot::emulated {
namespace {

bool runsBefore(const Group& a, const Group& b) {
  if (a.frame->depth != b.frame->depth) return a.frame->depth > b.frame->depth;
  return a.frame != b.frame ? a.frame < b.frame : a.pc < b.pc;
}

std::span<const Slot> liveScalarsAt(const Op* op) { return op->detail->liveScalars; }

}  // namespace

void Warp::saveScalars(const Group& group) {
  std::uint64_t* saved = savedFor(group.lanes);
  for (const Slot slot : liveScalarsAt(group.pc)) *saved++ = *at<std::uint64_t>(registers, slot);
}

void Warp::copyScalars(const Group& from, LaneMask to) {
  if (firstLane(from.lanes) == firstLane(to)) return;
  std::copy_n(savedFor(from.lanes), liveScalarsAt(from.pc).size(), savedFor(to));
}

bool Warp::scalarsAgree(const Group& group) {
  const std::uint64_t* saved = savedFor(group.lanes);
  for (const Slot slot : liveScalarsAt(group.pc)) {
    if (*saved++ != *at<std::uint64_t>(registers, slot)) return false;
  }
  return true;
}

void Warp::updateNextWaiting() {
  nextWaiting = std::numeric_limits<std::uintptr_t>::max();
  if (readyCount == 0) return;
  const Group& next = ready[readyCount - 1];
  if (next.frame == frame) {
    nextWaiting = reinterpret_cast<std::uintptr_t>(next.pc);
  } else if (next.frame->depth > frame->depth) {
    nextWaiting = 0;
  }
}

void Warp::enter(Frame& entered) {
  frame = &entered;
  registers = entered.registers;
  updateNextWaiting();
}

// The group's scalars are already saved.
void Warp::makeReady(const Group& group) {
  unsigned place = readyCount;
  for (; place > 0 && !runsBefore(group, ready[place - 1]); --place) {
    Group& other = ready[place - 1];
    if (other.pc != group.pc || other.frame != group.frame) continue;
    const std::uint64_t* saved = savedFor(group.lanes);
    if (std::equal(saved, saved + liveScalarsAt(group.pc).size(), savedFor(other.lanes))) {
      // Both copies are equal, so the first lane of the union has a right one.
      other.lanes |= group.lanes;
      return;
    }
  }
  for (unsigned i = readyCount++; i > place; --i) ready[i] = ready[i - 1];
  ready[place] = group;
}

void Warp::park(LaneMask lanes, const Op* target) {
  const Group group{frame, target, lanes};
  saveScalars(group);
  makeReady(group);
  setActive(active & ~lanes);
  updateNextWaiting();
}

const Op* Warp::runNextGroup() {
  if (readyCount == 0) {
    for (const Group& group : yielded) makeReady(group);
    yielded.clear();
    if (readyCount == 0) reportStuckLanes(*this);
  }
  const Group group = ready[--readyCount];
  enter(*group.frame);
  setActive(group.lanes);
  const std::uint64_t* saved = savedFor(group.lanes);
  for (const Slot slot : liveScalarsAt(group.pc)) *at<std::uint64_t>(registers, slot) = *saved++;
  return group.pc;
}

const Op* Warp::reconverge(const Op* target) {
  const Group& next = ready[readyCount - 1];
  if (next.pc == target && next.frame == frame && scalarsAgree(next)) {
    setActive(active | next.lanes);
    if (idle == 0) polls = 0;
    --readyCount;
    updateNextWaiting();
    return target;
  }
  park(active, target);
  return runNextGroup();
}

const Op* Warp::diverge(LaneMask taken, const Op* target, const Op* fallThrough) {
  if (target < fallThrough) {
    park(active & ~taken, fallThrough);
    return jump(target);
  }
  park(taken, target);
  return jump(fallThrough);
}

const Op* Warp::yieldGroup(const Op* target) {
  polls = slices = 0;
  if (readyCount == 0 && yielded.empty()) return target;
  const Group group{frame, target, active};
  saveScalars(group);
  const Op* next = runNextGroup();
  yielded.push_back(group);
  return next;
}

void Warp::leaveFrame(Frame& left, LaneMask lanes) {
  left.lanes &= ~lanes;
  if (left.lanes == 0) freeFrames.push_back(&left);
}

const Op* Warp::exit(LaneMask lanes, const Op* next) {
  for (Frame* left = frame; left->caller != nullptr; left = left->caller) leaveFrame(*left, lanes);
  alive &= ~lanes;
  if (alive == 0) {
    block->warpExited(index);
    return nullptr;
  }
  setActive(active & ~lanes);
  if (!blocked.empty()) completeCollectives(*this);
  return unlessAtBarrier(*this, active != 0 ? jump(next) : runNextGroup());
}

}  // namespace ocelot::emulated
