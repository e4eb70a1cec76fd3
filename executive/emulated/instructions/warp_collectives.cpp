#include <algorithm>

#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/events.h"
#include "executive/semantics/shuffle.h"

#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

using std::int32_t;
using std::uint32_t;

// Before PTX 6.0 there was no member mask: whichever lanes were there took part.
Step& amongMembers(Lowerer& in, Values results, Values sources, Effect effect) {
  if (in.take("sync")) {
    const Value members = in.source(1 + sources.size(), Type::B32);
    if (overlap(in.function().linker().watchedEvents(), Events::Synchronization)) {
      effect = [plain = std::move(effect)](Lanes& lanes) {
        announce(lanes, &Generator::meeting, false, lanes.active() == lanes.warp().alive);
        plain(lanes);
      };
    }
    return in.collective(std::move(results), std::move(sources), members, std::move(effect));
  }
  return in.effect(std::move(results), std::move(sources), std::move(effect));
}

using semantics::Shuffle;

template <Shuffle Mode>
void shuffle(Lanes& lanes) {
  const auto* values = lanes.source<uint32_t>(0);
  const auto* offsets = lanes.source<int32_t>(1);
  const auto* controls = lanes.source<int32_t>(2);
  alignas(64) std::array<int32_t, kWarpSize> from;
  LaneMask inRange = 0;
  for (int32_t lane = 0; lane < int32_t{kWarpSize}; ++lane) {
    const int32_t wanted = semantics::shuffleSource<Mode>(lane, offsets[lane], controls[lane]);
    const bool valid = wanted >= 0;
    from[lane] = valid ? wanted : lane;
    inRange |= kLaneBits<LaneMask>[lane] & -static_cast<LaneMask>(valid);
  }
  alignas(64) std::array<uint32_t, kWarpSize> row;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = values[from[lane]];
  blendRow(lanes.result<uint32_t>(0), row.data(), ~lanes.active());
  lanes.setPredicate(1, inRange);
}

void lowerShuffle(Lowerer& in) {
  const std::array modes{forThisCpu<shuffle<Shuffle::Up>>(), forThisCpu<shuffle<Shuffle::Down>>(),
                         forThisCpu<shuffle<Shuffle::Butterfly>>(),
                         forThisCpu<shuffle<Shuffle::Index>>()};
  const unsigned mode = in.requireOneOf({"up", "down", "bfly", "idx"});
  const Type type = in.takeType({Type::B32});
  const auto [value, inRange] = in.resultPair(0, type, Type::Pred);
  Step& step =
      amongMembers(in, {value, inRange},
                   {in.source(1, type), in.source(2, type), in.source(3, type)}, modes[mode]);
  step.meaning = Meaning::Shuffle;
  step.immediate = static_cast<int32_t>(mode);
}

void lowerVote(Lowerer& in) {
  enum Mode : std::uint8_t { All, Any, Uniform, Ballot };
  const unsigned mode = in.requireOneOf({"all", "any", "uni", "ballot"});
  const Type type = in.takeType({mode == Ballot ? Type::B32 : Type::Pred});
  amongMembers(in, {in.result(0, type)}, {in.source(1, Type::Pred)}, [mode](Lanes& lanes) {
    const LaneMask votes = lanes.predicate(0);
    if (mode == Ballot) return lanes.fill(0, votes);
    const bool all = votes == lanes.active(), any = votes != 0;
    lanes.setPredicate(0, (mode == All ? all : mode == Any ? any : all || !any) ? kAllLanes : 0);
  });
}

template <class T, bool All>
void match(Lanes& lanes) {
  const T* values = lanes.source<T>(0);
  for (LaneMask left = lanes.active(); left != 0;) {
    LaneMask equal = 0;
    for (const unsigned lane : EachLane{left}) {
      if (values[lane] == values[firstLane(left)]) equal |= laneBit(lane);
    }
    if constexpr (All) {
      lanes.fill<LaneMask>(0, equal == left ? equal : 0);
      return lanes.setPredicate(1, equal == left ? kAllLanes : 0);
    }
    for (const unsigned lane : EachLane{equal}) lanes.result<LaneMask>(0)[lane] = equal;
    left &= ~equal;
  }
}

void lowerMatch(Lowerer& in) {
  const bool all = in.requireOneOf({"any", "all"}) == 1;
  const Type type = in.takeType({Type::B32, Type::B64});
  const auto [mask, agree] = in.resultPair(0, Type::B32, Type::Pred);
  amongMembers(in, {mask, agree}, {in.source(1, type)},
               type == Type::B32
                   ? (all ? match<uint32_t, true> : match<uint32_t, false>)
                   : (all ? match<std::uint64_t, true> : match<std::uint64_t, false>));
}

void lowerRedux(Lowerer& in) {
  using Combine = uint32_t (*)(uint32_t, uint32_t);
  constexpr std::array<Combine, 6> kOperations{
      [](uint32_t a, uint32_t b) { return std::min(a, b); },
      [](uint32_t a, uint32_t b) { return std::max(a, b); },
      [](uint32_t a, uint32_t b) { return a + b; },
      [](uint32_t a, uint32_t b) { return a & b; },
      [](uint32_t a, uint32_t b) { return a | b; },
      [](uint32_t a, uint32_t b) { return a ^ b; }};
  const unsigned operation = in.requireOneOf({"min", "max", "add", "and", "or", "xor"});
  const Type type = in.takeType({Type::U32, Type::S32, Type::B32});
  // Flipping the sign bit orders signed numbers as unsigned ones.
  const uint32_t bias = operation < 2 && type == Type::S32 ? 1U << 31 : 0;
  amongMembers(in, {in.result(0, type)}, {in.source(1, type)},
               [combine = kOperations[operation], bias](Lanes& lanes) {
                 const auto* values = lanes.source<uint32_t>(0);
                 uint32_t total = values[lanes.first()] ^ bias;
                 for (const unsigned lane : EachLane{lanes.active() & (lanes.active() - 1)}) {
                   total = combine(total, values[lane] ^ bias);
                 }
                 lanes.fill(0, total ^ bias);
               });
}

void lowerElect(Lowerer& in) {
  const auto [leader, elected] = in.resultPair(0, Type::U32, Type::Pred);
  amongMembers(in, {leader, elected}, {}, [](Lanes& lanes) {
    lanes.fill(0, lanes.first());
    lanes.setPredicate(1, laneBit(lanes.first()));
  });
}

void lowerActivemask(Lowerer& in) {
  in.effect({in.result(0, in.takeType({Type::B32}))}, {},
            [](Lanes& lanes) { lanes.fill(0, lanes.active()); });
}

}  // namespace

void registerWarpCollectives(Registry& registry) {
  registry.add(Opcode::Shfl, lowerShuffle);
  registry.add(Opcode::Vote, lowerVote);
  registry.add(Opcode::Match, lowerMatch);
  registry.add(Opcode::Redux, lowerRedux);
  registry.add(Opcode::Elect, lowerElect);
  registry.add(Opcode::Activemask, lowerActivemask);
}

}  // namespace ocelot::emulated
