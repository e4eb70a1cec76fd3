#include "executive/llvm/codegen/segment.h"

#include "executive/llvm/codegen/accesses.h"
#include "executive/llvm/codegen/schedule.h"

namespace ocelot::jit {
namespace {

class SegmentEmitter {
 public:
  SegmentEmitter(const Scope& scope, const Segment& segment)
      : scope_(scope),
        b_(scope.builder),
        segment_(segment),
        values_(scope, segment,
                [this](const Node& node, unsigned octet) { return accesses_.loaded(node, octet); }),
        accesses_(scope, values_, segment) {}

  void emit() {
    if (segment_.isHopeful) values_.requireLikelyShapes();
    accesses_.prepare();
    values_.prepare();
    const Schedule schedule = scheduleOf(segment_, values_, scope_.meanings);
    if (schedule.order == Schedule::Order::InLoop) values_.computeInLoop(schedule);
    if (schedule.order == Schedule::Order::NodeByNode) {
      for (const Index node : schedule.nodes) {
        for (unsigned octet = 0; octet < kOctets; ++octet) values_.octet(node, octet);
      }
    }
    for (unsigned octet = 0; octet < kOctets; ++octet) computeAndWrite(octet);
    // What is left to write may depend on loads, so it is computed before the stores.
    std::vector<std::pair<Ir, Ir>> cells;
    for (const Write& write : segment_.writes) computeCells(write, cells);
    for (const Access& access : segment_.accesses) {
      if (access.kind != Access::Kind::Load) accesses_.store(access);
    }
    for (const auto& [place, value] : cells) place.store(value, 4);
  }

 private:
  Ir blended(Ir place, Ir mask) {
    return (mask & scope_.active) | (place.load(mask.type(), 4) & ~scope_.active);
  }

  // An octet of a row may share its place with that of a source, but with no other octet.
  void computeAndWrite(unsigned octet) {
    for (const Access& access : segment_.accesses) {
      for (const Index value : access.values) values_.octet(value, octet);
    }
    std::vector<const Write*> rows;
    for (const Write& write : segment_.writes) {
      if (write.place.bits == Bits::One) {
        values_.prepareMask(write.node, octet);
      } else if (!write.place.shape.isRegular()) {
        values_.octet(rows.emplace_back(&write)->node, octet);
      }
    }
    for (const Write* write : rows) {
      const Ir value = values_.octet(write->node, octet);
      const Ir place = scope_.registers + (write->place.slot + octet * kOctet * value.bits() / 8);
      place.store(write->blends ? values_.activeLanes(octet).isNegative().choose(
                                      value, place.load(value.type(), 32))
                                : value,
                  32);
    }
  }

  void computeCells(const Write& write, std::vector<std::pair<Ir, Ir>>& cells) {
    const Place& place = write.place;
    const Ir start = scope_.registers + place.slot;
    if (place.bits == Bits::One) {
      const Ir mask = values_.mask(write.node);
      cells.emplace_back(start, place.isScalar ? mask.resized(64)
                                : write.blends ? blended(start, mask)
                                               : mask);
    } else if (place.isScalar) {
      cells.emplace_back(start, values_.base(write.node).resized(64));
    } else if (place.shape.isRegular()) {
      for (unsigned lane = 0; lane < kWarpSize; lane += place.shape.span) {
        cells.emplace_back(start + lane * widthOf(place.bits) / 8,
                           values_.first(write.node, lane / kOctet));
      }
    }
  }

  const Scope& scope_;
  Builder& b_;
  const Segment& segment_;
  Values values_;
  Accesses accesses_;
};

}  // namespace

void emitSegment(const Scope& scope, const Segment& segment) {
  SegmentEmitter(scope, segment).emit();
}

}  // namespace ocelot::jit
