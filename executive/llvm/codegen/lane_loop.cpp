#include "executive/llvm/codegen/lane_loop.h"

#include <algorithm>
#include <cstddef>

#include "executive/llvm/codegen/accesses.h"
#include "executive/llvm/context.h"

namespace ocelot::jit {
namespace {

class LaneLoopEmitter {
 public:
  LaneLoopEmitter(const Scope& outer, const PlannedBlock& block)
      : outer_(outer), b_(outer.builder), block_(block), segment_(block.segments[0]) {}

  // So that nothing shows the order of the lanes, the warp is charged for its longest one, and a
  // lane that fails a check keeps none of its work: another may have a fault in an earlier trip.
  void emit(Ir lanes, Ir trips) {
    const Type word = b_.integer(32);
    one_.missedWindow = b_.variable(word);
    one_.missedAddress = b_.variable(b_.integer(64));
    const Ir turn = trips.load(word), tripsOfLane = b_.variable(word),
             isUnderWay = b_.variable(b_.integer(1));
    const Label newWindows = b_.label(), nextLane = b_.label(), trip = b_.label(),
                misses = b_.label(), tires = b_.label();
    isUnderWay.store(b_.constant(1, 0));
    b_.jump(newWindows);

    b_.moveTo(newWindows);
    copyWindows();
    findIndexRanges();
    b_.jump(nextLane);
    b_.moveTo(nextLane);
    const Ir left = lanes.load(word);
    one_.number = left.lowestBit();
    b_.jumpIf(isUnderWay.load(b_.integer(1)), trip);
    takeFromFrame();
    tripsOfLane.store(turn);
    b_.jump(trip);

    b_.moveTo(trip);
    const Ir tripsLeft = tripsOfLane.load(word) - 1;
    b_.require(tripsLeft.isSet(), tires);
    tripsOfLane.store(tripsLeft);
    emitTrip(misses);
    const Ir condition = cellOf(block_.condition).load(b_.integer(1));
    b_.jumpIf(block_.negated ? ~condition : condition, trip);
    putInFrame();
    trips.store(trips.load(word).atMost(tripsLeft));
    isUnderWay.store(b_.constant(1, 0));
    const Ir rest = left & (left - 1);
    lanes.store(rest);
    b_.jumpIf(rest.isSet(), nextLane);

    const Label end = b_.here();
    b_.moveTo(tires);
    putInFrame();
    trips.store(b_.word(1));
    b_.jump(outer_.fallback);
    b_.moveTo(misses);
    isUnderWay.store(b_.constant(1, 1));
    Scope moving = outer_;
    moving.start = newWindows;
    moveWindow(moving, one_.missedWindow.load(word), one_.missedAddress.load(b_.integer(64)));
    b_.moveTo(end);
  }

 private:
  // So that LLVM can see that they do not change.
  void copyWindows() {
    if (segment_.reaches.empty()) return;
    const Type field = b_.integer(64);
    const Index last = std::ranges::max(segment_.reaches, {}, &Reach::window).window;
    windows_ = b_.variable(LLVMArrayType2(b_.integer(8), (last + 1) * sizeof(Window)));
    for (const Reach& reach : segment_.reaches) {
      const auto copy = [&](std::size_t offset, Type type) {
        const auto place = static_cast<std::int64_t>(reach.window * sizeof(Window) + offset);
        (windows_ + place).store((outer_.windows + place).load(type, 8));
      };
      copy(offsetof(Window, begin), field);
      copy(offsetof(Window, count), field);
      copy(offsetof(Window, bytes), b_.pointer());
    }
  }

  // The loop changes no scalar.
  void findIndexRanges() {
    for (const Reach& reach : segment_.reaches) {
      const Node& base = segment_.nodes[reach.address];
      if (reach.index == kNone || base.kind != Node::Kind::Read) continue;
      const Ir address = (outer_.registers + base.place.slot).load(b_.integer(64), 8);
      one_.indexRanges.emplace(reach.window, indexRangeOf(outer_, reach, address));
    }
  }

  Ir cellOf(const Place& place) const { return one_.cells.at(place.slot); }

  Ir inFrame(const Place& place) const {
    const Ir start = outer_.registers + place.slot;
    return place.bits == Bits::One ? start : start + one_.number * (widthOf(place.bits) / 8);
  }

  void take(const Place& place) {
    const Type type = b_.integer(widthOf(place.bits));
    const auto [cell, isNew] = one_.cells.try_emplace(place.slot);
    if (!isNew) return;
    cell->second = b_.variable(type);
    cell->second.store(place.bits == Bits::One
                           ? (inFrame(place).load(b_.integer(32), 4) >> one_.number).resized(1)
                           : inFrame(place).load(type, 4));
  }

  void takeFromFrame() {
    take(block_.condition);
    for (const Write& write : segment_.writes) take(write.place);
    for (const Node& node : segment_.nodes) {
      if (node.kind == Node::Kind::Read && !node.shape.isRegular()) take(node.place);
    }
  }

  void putInFrame() {
    for (const Write& write : segment_.writes) {
      const Ir place = inFrame(write.place);
      Ir value = cellOf(write.place).load(b_.integer(widthOf(write.place.bits)));
      if (write.place.bits == Bits::One) {
        const Ir others = place.load(b_.integer(32), 4) & ~(b_.word(1) << one_.number);
        value = others | value.resized(32) << one_.number;
      }
      place.store(value, 4);
    }
  }

  void emitTrip(Label misses) {
    Scope scope = outer_;
    scope.windows = windows_;
    scope.start = misses;
    scope.lane = &one_;
    std::optional<Accesses> accesses;
    Values values(scope, segment_,
                  [&](const Node& node, unsigned octet) { return accesses->loaded(node, octet); });
    accesses.emplace(scope, values, segment_).prepare();
    for (const Write& write : segment_.writes) cellOf(write.place).store(values.single(write.node));
  }

  const Scope& outer_;
  Builder& b_;
  const PlannedBlock& block_;
  const Segment& segment_;
  OneLane one_;
  Ir windows_;
};

}  // namespace

void emitLaneLoop(const Scope& scope, const PlannedBlock& block, Ir lanes, Ir trips) {
  LaneLoopEmitter(scope, block).emit(lanes, trips);
}

}  // namespace ocelot::jit
