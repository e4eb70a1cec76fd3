#include "trace/debugger/triggers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "executive/emulated/machine/access.h"
#include "ocelot/trace/access_events.h"
#include "trace/debugger/arithmetic.h"
#include "trace/debugger/formatting.h"

namespace ocelot::debugger {
namespace {

using ptx::Opcode;

unsigned markOf(const Function& function, std::uint32_t index) {
  switch (function.body().instructions[index].opcode) {
    case Opcode::Exit: return Marks::kExit;
    case Opcode::Ret: return function.isKernel() ? Marks::kExit : 0;
    case Opcode::Brkpt: return Marks::kBrkpt;
    case Opcode::Sust:
    case Opcode::Sured: return Marks::kSurfaceWrite;
    default: break;
  }
  const std::string_view callee = function.calleeOf(index);
  if (callee == "__assertfail") return Marks::kAssert;
  const bool changesRuntime = callee == "malloc" || callee == "free" ||
                              callee.starts_with("cuda") || callee.starts_with("__cudaCDP");
  return changesRuntime ? Marks::kIrreversible : 0;
}

Dim3 blockOfRank(const LaunchInfo& launch, const Dim3& sibling, std::uint64_t rank) {
  const Dim3 &shape = launch.cluster, place = shape.coordinatesOf(rank);
  return {sibling.x - sibling.x % shape.x + place.x, sibling.y - sibling.y % shape.y + place.y,
          sibling.z - sibling.z % shape.z + place.z};
}

// The address may have been mapped to another block of the cluster.
Dim3 ownerOfShared(const LaunchInfo& launch, const Dim3& user, Address offset) {
  const std::uint64_t tag = offset >> emulated::kSharedOffsetBits;
  return tag == 0 ? user : blockOfRank(launch, user, tag - 1);
}

LaneMask lanesTouching(const AccessEvent& event, const Watch& watch, Address window) {
  const bool isShared = watch.space == MemorySpace::Shared;
  const Address offset = *watch.address - window;
  const Address begin =
      isShared && event.space == watch.space ? offset & emulated::kSharedOffsetMask : offset;
  const Address end = begin + watch.type.size();
  if (event.end <= begin || event.begin >= end) return 0;
  if (isShared && blockOfRank(event.launch, event.block, event.ownerRank) !=
                      ownerOfShared(event.launch, watch.thread.block, offset)) {
    return 0;
  }
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const bool isOwner = watch.space != MemorySpace::Local ||
                         watch.thread == ThreadId{event.block, event.warp * kWarpSize + lane};
    if ((event.lanes >> lane & 1) != 0 && isOwner && event.addresses[lane] < end &&
        event.addresses[lane] + event.bytes > begin) {
      lanes |= LaneMask{1} << lane;
    }
  }
  return lanes;
}

}  // namespace

Marks::Marks(const Function& function) : function_(function) {
  for (std::uint32_t i = 0; i < function.size(); ++i) marks_.push_back(markOf(function, i));
  if (function.isKernel()) marks_[function.afterPrologue()] |= kEntry;
}

void Marks::placeBreakpoints(const Setup& setup) {
  revision_ = setup.revision;
  for (const Site& site : std::exchange(sites_, {})) marks_[site.instruction] &= ~kBreakpoint;
  for (const Breakpoint& breakpoint : setup.breakpoints) {
    if (breakpoint.kind != Breakpoint::Kind::Code || !breakpoint.enabled) continue;
    for (const CodeLocation::Site& site : breakpoint.location.sitesIn(function_)) {
      sites_.push_back({site, breakpoint.number});
      marks_[site.instruction] |= kBreakpoint;
    }
  }
}

void Triggers::listWatches() {
  revision_ = known_.setup.revision;
  inMemory_.clear();
  std::map<int, Sample> earlier = std::exchange(samples_, {});
  for (const Breakpoint& breakpoint : known_.setup.breakpoints) {
    const Watch* const watch = breakpoint.watch.get();
    if (watch == nullptr || !breakpoint.enabled) continue;
    if (!watch->outlivesLaunch() && watch->launch != launch_.info().id) continue;
    if (watch->address) {
      inMemory_.push_back(breakpoint.number);
    } else {
      samples_[breakpoint.number] = earlier[breakpoint.number];
    }
  }
}

void Triggers::resume(bool backwards, bool fromStart) {
  backwards_ = backwards;
  if (fromStart) touches_.clear();
  listWatches();
  for (auto& [number, latest] : samples_)
    latest = {fromStart ? std::nullopt : sample(*known_.setup.find(number)->watch)};
}

// A condition that cannot be evaluated stops the launch, as in gdb.
bool Triggers::holds(const Breakpoint& breakpoint, const ThreadId& thread, unsigned level,
                     std::string& complaint) const {
  if (!breakpoint.test) return true;
  const std::vector<Frame> frames = framesOf(launch_, known_.listings, thread, level);
  const Frame* frame = frames.empty() ? nullptr : &frames[0];
  if (breakpoint.watch) {
    // The access may be the toolkit's, as in atomicAdd, but the condition has the user's names.
    const auto own = std::ranges::find_if(
        frames, [](const Frame& each) { return !each.place().file->isLibrary; });
    if (own != frames.end()) frame = &*own;
  }
  try {
    return isTrue(breakpoint.test->evaluate({frame, known_.memos}));
  } catch (const Error& error) {
    complaint = fmt::format("Error in testing condition for breakpoint {}:\n{}\n",
                            breakpoint.number, error.what());
    return true;
  }
}

bool Triggers::counts(Breakpoint& breakpoint) const {
  if (backwards_) return true;
  ++breakpoint.hits;
  if (breakpoint.ignored == 0) return true;
  --breakpoint.ignored;
  return false;
}

void Triggers::checkBreakpoints(const Moment& now, const Marks& marks, const ThreadId& focus,
                                bool onlyFocus, std::vector<Stop>& stops) {
  const StepEvent& event = now.event;
  const LaneMask focused = event.includes(focus) ? LaneMask{1} << focus.lane() : 0;
  for (const Marks::Site& site : marks.sites()) {
    if (site.instruction != event.instruction) continue;
    Breakpoint& breakpoint = *known_.setup.find(site.breakpoint);
    LaneMask lanes = (onlyFocus ? focused : event.lanes) &
                     breakpoint.threads.lanesOf(launch_.info(), event.block, event.warp);
    while (lanes != 0) {
      const unsigned lane = std::countr_zero((lanes & focused) != 0 ? focused : lanes);
      lanes &= ~(LaneMask{1} << lane);
      std::string complaint;
      if (!holds(breakpoint, now.thread(lane), site.level, complaint)) continue;
      if (counts(breakpoint)) {
        stops.push_back({Stop::Reason::Breakpoint,
                         now.time,
                         now.thread(lane),
                         site.level,
                         complaint,
                         {breakpoint.number}});
      }
      break;
    }
  }
}

std::string Triggers::contentOf(const Watch& watch) const {
  return formatted(Value::at(watch.type, *watch.address, &launch_, watch.thread),
                   {.mostElements = known_.setup.mostElements});
}

void Triggers::access(const AccessEvent& event, std::uint64_t time) {
  for (const int number : inMemory_) {
    const Breakpoint* const breakpoint = known_.setup.find(number);
    if (breakpoint == nullptr) continue;
    const bool writes = event.kind != AccessKind::Read, reads = event.kind != AccessKind::Write;
    if (breakpoint->kind == Breakpoint::Kind::Write && !writes) continue;
    if (breakpoint->kind == Breakpoint::Kind::Read && !reads) continue;
    const Watch& watch = *breakpoint->watch;
    const LaneMask lanes = lanesTouching(event, watch, launch_.windowOf(event.space)) &
                           breakpoint->threads.lanesOf(event.launch, event.block, event.warp);
    if (lanes == 0 || std::ranges::count(touches_, number, &Touch::breakpoint) != 0) continue;
    const ThreadId thread{event.block, event.warp * kWarpSize + std::countr_zero(lanes)};
    std::string where;
    for (const Frame& frame : framesOf(launch_, known_.listings, thread)) {
      if (where.empty() && !frame.place().file->isLibrary) where = " at " + describe(frame.place());
    }
    const int others = std::popcount(lanes) - 1;
    if (others > 0) where += fmt::format(", and {} more of its warp", others);
    touches_.push_back({number, thread, lanes, time, writes, where, contentOf(watch)});
  }
}

std::string Triggers::change(const std::string& before, const std::string& after) const {
  if (before == after) return fmt::format("Value = {}\n", after);
  return fmt::format("Old value = {}\nNew value = {}\n", backwards_ ? after : before,
                     backwards_ ? before : after);
}

void Triggers::checkTouch(const Touch& touch, const Moment& now, std::vector<Stop>& stops) {
  Breakpoint* const breakpoint = known_.setup.find(touch.breakpoint);
  if (breakpoint == nullptr) return;
  std::string text;
  ThreadId thread = touch.thread;
  LaneMask lanes = touch.lanes;
  for (; lanes != 0; lanes &= lanes - 1) {
    thread.index = thread.warp() * kWarpSize + std::countr_zero(lanes);
    if (holds(*breakpoint, thread, kInnermost, text)) break;
  }
  if (lanes == 0 || !counts(*breakpoint)) return;
  text +=
      fmt::format("\n{}: {}\n\n{}{} by {}{}\n", breakpoint->title(), breakpoint->what,
                  change(touch.before, contentOf(*breakpoint->watch)),
                  touch.writes ? "Written" : "Read", describe(thread, launch_.info()), touch.where);
  stops.push_back({Stop::Reason::Watchpoint,
                   backwards_ ? touch.time : now.time,
                   thread,
                   kInnermost,
                   text,
                   {touch.breakpoint}});
}

std::optional<Value> Triggers::sample(const Watch& watch) const {
  for (const Frame& frame : framesOf(launch_, known_.listings, watch.thread)) {
    if (frame.activation() != watch.activation) continue;
    try {
      const Value value = watch.expression->evaluate({&frame, known_.memos});
      return Value::ofBytes(value.type, value.read());
    } catch (const Error&) {
      break;  // A variable is out of scope here, or has no value.
    }
  }
  return std::nullopt;
}

void Triggers::checkExpression(int number, const Moment& now, bool exits,
                               std::vector<Stop>& stops) {
  Breakpoint& breakpoint = *known_.setup.find(number);
  const Watch& watch = *breakpoint.watch;
  if (!now.event.includes(watch.thread) || now.event.depth > watch.activation.depth) return;
  Sample& latest = samples_[number];
  const std::uint64_t cause = std::exchange(latest.time, now.time);
  const std::optional<Value> value = sample(watch);
  if (value && (!latest.value || value->held != latest.value->held)) {
    const std::optional<Value> before = std::exchange(latest.value, value);
    std::string text;
    if (!holds(breakpoint, watch.thread, kInnermost, text) || !counts(breakpoint)) return;
    text += fmt::format("\n{}: {}\n\n{}", breakpoint.title(), breakpoint.what,
                        change(before ? formatted(*before) : "<unset>", formatted(*value)));
    stops.push_back({Stop::Reason::Watchpoint,
                     backwards_ && cause != 0 ? cause : now.time,
                     watch.thread,
                     kInnermost,
                     text,
                     {number}});
  } else if (now.event.depth < watch.activation.depth && backwards_) {
    latest.value.reset();
  } else if ((now.event.depth < watch.activation.depth || exits) && !backwards_) {
    stops.push_back({Stop::Reason::Watchpoint, now.time, watch.thread, kInnermost,
                     fmt::format("\n{} deleted because the thread leaves the function in which its "
                                 "expression is valid.\n",
                                 breakpoint.title())});
    known_.setup.erase(number);
  }
}

void Triggers::checkWatchpointsNow(const Moment& now, bool exits, std::vector<Stop>& stops) {
  for (const Touch& touch : std::exchange(touches_, {})) checkTouch(touch, now, stops);
  if (!watchesExpressions()) return;
  for (const auto& [number, latest] : samples_) checkExpression(number, now, exits, stops);
}

}  // namespace ocelot::debugger
