// mbarrier, and cp.async.mbarrier.arrive. A cluster runs on one host thread, so nothing is locked.
#include <bit>

#include "executive/emulated/instructions/in_flight.h"
#include "executive/emulated/instructions/mbarrier_access.h"
#include "executive/emulated/lowering/access_semantics.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/events.h"
#include "executive/emulated/machine/mbarrier.h"
#include "executive/emulated/machine/sync_faults.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

using std::uint32_t;
using std::uint64_t;

enum class Reach : std::uint8_t { OwnBlock, Cluster };

// The address of the object is the first source of every step here.
struct ObjectOperand {
  AddressSpace space;
  Reach reach;

  Located locate(const Lanes& lanes, AccessKind kind = AccessKind::Atomic) const {
    const Located located = locateMbarriers(lanes, space, lanes.source<uint64_t>(0), kind);
    if (reach == Reach::OwnBlock && lanes.cluster().blocks.size() > 1) requireOwn(lanes, located);
    if (lanes.launch().watchesSync && kind != AccessKind::Write) checkMbarriers(lanes, located);
    return located;
  }

  static void requireOwn(const Lanes& lanes, const Located& located) {
    for (const unsigned lane : lanes.each()) {
      const std::byte* const place = located.pointers[lane];
      if (place != nullptr && !isInSharedMemoryOf(lanes.warp(), place)) {
        lanes.fail(executive::LaunchStatus::IllegalInstruction,
                   "this operation cannot reach the mbarrier of another block");
      }
    }
  }
};

std::pair<ObjectOperand, Value> takeObject(Lowerer& in, std::size_t index, Reach reach) {
  if (reach == Reach::OwnBlock && in.has("shared::cluster")) {
    in.refuse("this form does not apply to .shared::cluster");
  }
  const AddressSpace space = in.takeSpace();
  if (space != AddressSpace::Generic && space != AddressSpace::Shared) {
    in.refuse("an mbarrier must be in shared memory");
  }
  in.takeType({Type::B64});
  return {{space, reach}, in.effectiveAddress(in.address(in.operand(index), space))};
}

using Action = MbarrierEvent::Action;

// Tells the hooks what the lanes do, with one event for neighbours that have one mbarrier.
class Deeds {
 public:
  Deeds(const Lanes& lanes, Action action, MemoryOrder order = MemoryOrder::Relaxed)
      : lanes_(lanes), action_(action), order_(order) {}

  void add(unsigned lane, std::byte* place) {
    if (place != place_) tell();
    place_ = place;
    doers_ |= laneBit(lane);
  }

  void tell() {
    const Lanes doers(lanes_.warp(), lanes_.op(), std::exchange(doers_, 0));
    if (doers.active() == 0 || place_ == nullptr ||
        !lanes_.launch().hooks.wants(Events::Synchronization))
      return;
    Block& owner = ownerOf(lanes_.cluster(), place_);
    announce(doers, &Generator::mbarrier, action_, order_, owner.rank,
             static_cast<uint32_t>(place_ - owner.shared()));
  }

 private:
  const Lanes& lanes_;
  Action action_;
  MemoryOrder order_;
  std::byte* place_ = nullptr;
  LaneMask doers_ = 0;
};

// Applies one lane's change. On a GPU, what is in flight may have made room for it.
template <class Change>
void change(const Lanes& lanes, unsigned lane, std::byte* place, Deeds* deeds, Change apply) {
  if (place == nullptr) return;
  Mbarrier& barrier = Mbarrier::at(place);
  unsigned parity = barrier.parity();
  if (!apply(barrier)) {
    if (deeds != nullptr) deeds->tell();
    InFlight::deliver(lanes, place);
    parity = barrier.parity();
    if (!apply(barrier)) failOnMbarrierOverflow(lanes);
  }
  if (deeds != nullptr) deeds->add(lane, place);
  if (barrier.parity() == parity) return;
  if (deeds != nullptr) deeds->tell();
  announcePhase(lanes.cluster(), place);
}

void lowerInitOrInval(Lowerer& in, bool initialises) {
  const auto [object, address] = takeObject(in, 0, Reach::OwnBlock);
  const Value count = initialises ? in.source(1, Type::U32) : in.constant(0, Width::Word);
  in.effect({}, {address, count}, [object = object, initialises](Lanes& lanes) {
    const Located located =
        object.locate(lanes, initialises ? AccessKind::Write : AccessKind::Atomic);
    Deeds deeds(lanes, Action::Initialize);
    for (const unsigned lane : lanes.each()) {
      std::byte* const place = located.pointers[lane];
      if (place == nullptr) continue;
      InFlight::deliver(lanes, place);
      if (lanes.launch().watchesSync) {
        noteMbarrierSetUp(
            lanes, lane, place,
            initialises ? std::optional(lanes.source<uint32_t>(1)[lane]) : std::nullopt);
      }
      if (!initialises) continue;
      Mbarrier::at(place) = Mbarrier(lanes.source<uint32_t>(1)[lane]);
      deeds.add(lane, place);
    }
    deeds.tell();
  });
}

void lowerByteCount(Lowerer& in, std::int64_t sign) {
  in.takeMemoryOrder();
  const auto [object, address] = takeObject(in, 0, Reach::Cluster);
  in.effect({}, {address, in.source(1, Type::U32)}, [object = object, sign](Lanes& lanes) {
    const Located located = object.locate(lanes);
    for (const unsigned lane : lanes.each()) {
      const std::int64_t bytes = sign * lanes.source<uint32_t>(1)[lane];
      change(lanes, lane, located.pointers[lane], nullptr,
             [&](Mbarrier& barrier) { return barrier.expectBytes(bytes); });
    }
  });
}

void lowerArrive(Lowerer& in, bool drops) {
  const bool expects = in.take("expect_tx");
  const bool needsCount = expects || in.take("noComplete");
  in.takeMemoryOrder();
  const bool returns = in.operand(0).kind != Operand::Kind::Sink;
  const auto [object, address] = takeObject(in, 1, returns ? Reach::OwnBlock : Reach::Cluster);
  const bool counted = needsCount || in.operandCount() > 2;
  const Value amount = counted ? in.source(2, Type::U32) : in.constant(1, Width::Word);
  const MemoryOrder order = semanticsOf(in.instruction()).order;
  const auto effect = [object = object, expects, drops, order](Lanes& lanes) {
    const Located located = object.locate(lanes);
    Deeds deeds(lanes, Action::Arrive, order);
    for (const unsigned lane : lanes.each()) {
      const uint32_t given = lanes.source<uint32_t>(1)[lane];
      uint64_t state = 0;
      change(lanes, lane, located.pointers[lane], &deeds, [&](Mbarrier& barrier) {
        // One step, so that the bytes cannot complete a phase ahead of the arrival.
        Mbarrier next = barrier;
        state = std::bit_cast<uint64_t>(barrier);
        if (expects && (next.pending() == 0 || !next.expectBytes(given))) return false;
        if (!next.arrive(expects ? 1 : given, drops)) return false;
        barrier = next;
        return true;
      });
      lanes.result<uint64_t>(0)[lane] = state;
    }
    deeds.tell();
  };
  in.effect({in.result(0, Type::B64)}, {address, amount}, effect);
}

// Whether the phase with this parity is over. Only a test that would fail completes anything.
bool phaseIsOver(const Lanes& lanes, std::byte* place, unsigned parity) {
  if (place == nullptr) return true;
  if (Mbarrier::at(place).parity() == parity) InFlight::deliver(lanes, place);
  return Mbarrier::at(place).parity() != parity;
}

void lowerWait(Lowerer& in, bool hasTimeLimit) {
  const bool byParity = in.take("parity");
  in.takeMemoryOrder();
  const auto [object, address] = takeObject(in, 1, Reach::OwnBlock);
  const Value phase = in.source(2, byParity ? Type::U32 : Type::B64);
  if (hasTimeLimit && in.operandCount() > 3) in.source(3, Type::U32);
  const MemoryOrder order = semanticsOf(in.instruction()).order;
  const auto effect = [object = object, byParity, order](Lanes& lanes) {
    const Located located = object.locate(lanes, AccessKind::Read);
    Deeds deeds(lanes, Action::Pass, order);
    std::pair<std::byte*, unsigned> tested{nullptr, 0};
    bool isOver = true;
    LaneMask done = 0;
    for (const unsigned lane : lanes.each()) {
      const std::pair test{located.pointers[lane], byParity
                                                       ? lanes.source<uint32_t>(1)[lane] & 1
                                                       : lanes.source<Mbarrier>(1)[lane].parity()};
      if (std::exchange(tested, test) != test) isOver = phaseIsOver(lanes, test.first, test.second);
      if (!isOver) continue;
      done |= laneBit(lane);
      deeds.add(lane, test.first);
    }
    deeds.tell();
    lanes.setPredicate(0, done);
  };
  in.effect({in.result(0, Type::Pred)}, {address, phase}, effect).polls = true;
}

void lowerPendingCount(Lowerer& in) {
  in.takeType({Type::B64});
  in.perLane([](uint64_t state) { return std::bit_cast<Mbarrier>(state).pending(); },
             in.result(0, Type::U32), in.source(1, Type::B64));
}

void lowerMbarrier(Lowerer& in) {
  if (in.take("init")) return lowerInitOrInval(in, true);
  if (in.take("inval")) return lowerInitOrInval(in, false);
  if (in.take("arrive")) return lowerArrive(in, false);
  if (in.take("arrive_drop")) return lowerArrive(in, true);
  if (in.take("expect_tx")) return lowerByteCount(in, 1);
  if (in.take("complete_tx")) return lowerByteCount(in, -1);
  if (in.take("test_wait")) return lowerWait(in, false);
  if (in.take("try_wait")) return lowerWait(in, true);
  if (in.take("pending_count")) return lowerPendingCount(in);
  in.refuse("the operation is unknown");
}

// Each thread arrives once its earlier cp.async operations are complete.
void arriveAfterCopies(const Lanes& lanes, const Located& located, bool increments) {
  GroupQueue<SmallCopies>& copies = InFlight::ofWarp(lanes).copies;
  for (LaneMask left = lanes.active(); left != 0;) {
    std::byte* const place = located.pointers[firstLane(left)];
    LaneMask together = 0;
    Deeds deeds(lanes, Action::ArriveAfterCopies);
    for (const unsigned lane : EachLane{left}) {
      if (located.pointers[lane] != place) continue;
      together |= laneBit(lane);
      deeds.add(lane, place);
      if (increments)
        change(lanes, lane, place, nullptr,
               [](Mbarrier& barrier) { return barrier.expectArrival(); });
    }
    deeds.tell();
    const auto work = [&copies, count = copies.issued(), together] {
      copies.completeFirst(count, together);
    };
    InFlight::signalLater(
        lanes, place, {.work = work, .arrivals = static_cast<uint32_t>(std::popcount(together))});
    left &= ~together;
  }
}

void lowerArriveAfterCopies(Lowerer& in) {
  for (const std::string_view word : {"async", "mbarrier", "arrive"}) in.require(word);
  const bool increments = !in.take("noinc");
  const auto [object, address] = takeObject(in, 0, Reach::OwnBlock);
  in.effect({}, {address}, [object = object, increments](Lanes& lanes) {
    arriveAfterCopies(lanes, object.locate(lanes), increments);
  });
}

}  // namespace

void registerMbarriers(Registry& registry) {
  registry.add(Opcode::Mbarrier, lowerMbarrier);
  registry.add(Opcode::Cp, lowerArriveAfterCopies,
               [](const Lowerer& in) { return in.has("mbarrier"); });
}

}  // namespace ocelot::emulated
