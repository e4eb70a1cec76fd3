#include "executive/llvm/codegen/accesses.h"

namespace ocelot::jit {
namespace {

using Pattern = Reach::Pattern;

// The lanes' local memories are interleaved in pieces of this many bytes.
constexpr std::int64_t kLocalPiece = 16;

unsigned countOf(const Access& access, const Reach& reach) {
  return reach.bytes / access.elementBytes;
}

// An element as a register holds it.
Ir widened(const Access& access, Ir element) {
  return element.resized(std::max(32U, element.bits()), access.extendsSign);
}

}  // namespace

Accesses::Accesses(const Scope& scope, Values& values, const Segment& segment)
    : scope_(scope),
      b_(scope.builder),
      values_(values),
      segment_(segment),
      reached_(segment.reaches.size()),
      consecutive_(segment.reaches.size()),
      loaded_(segment.accesses.size()) {}

const Reached& Accesses::reached(Index reach) {
  if (!reached_[reach])
    reached_[reach] = checkReach(scope_, values_, segment_, segment_.reaches[reach]);
  return *reached_[reach];
}

Ir Accesses::pointer(const Access& access, unsigned octet) {
  const Reached& place = reached(access.reach);
  return place.pointers[octet] ? place.pointers[octet] + distance(access)
                               : place.base + offsets(access, octet);
}

Ir Accesses::offsets(const Access& access, unsigned octet) {
  const Ir own = reached(access.reach).offsets[octet] + distance(access);
  if (reachOf(access).space != Space::Local) return own;
  const Ir lanes =
      scope_.lane ? scope_.lane->number
                  : b_.constants(32, kOctet, [&](unsigned lane) { return octet * kOctet + lane; });
  return (own & -kLocalPiece) * kWarpSize + lanes * kLocalPiece + (own & (kLocalPiece - 1));
}

// Whether a whole warp's offsets, which the plan could not foresee, rise within each octet.
Ir Accesses::lookConsecutive(const Access& access) {
  Ir& known = consecutive_[access.reach];
  if (known) return known;
  const Reached& place = reached(access.reach);
  const Ir rises =
      b_.constants(32, kOctet, [&](unsigned lane) { return lane * reachOf(access).bytes; });
  Ir gaps = rises.like(0);
  for (const Ir lanes : place.offsets) gaps = gaps | (lanes ^ (lanes.element(0U) + rises));
  return known = gaps.isSet().resized(32, true).signBits().isZero() &
                 scope_.active.compare(LLVMIntEQ, -1);
}

void Accesses::prepare() {
  for (Index index = 0; index < segment_.accesses.size(); ++index) {
    const Access& access = segment_.accesses[index];
    reached(access.reach);
    if (!scope_.lane && access.kind == Access::Kind::Load &&
        reachOf(access).pattern == Pattern::Scattered)
      elements(index, 0);
  }
}

Ir Accesses::loaded(const Node& node, unsigned octet) {
  return elements(node.detail, octet)[node.element];
}

const Accesses::Elements& Accesses::elements(Index index, unsigned octet) {
  const Access& access = segment_.accesses[index];
  if (!loaded_[index][octet].empty()) return loaded_[index][octet];
  const Pattern pattern = scope_.lane ? Pattern::Broadcast : reachOf(access).pattern;
  if (pattern == Pattern::Scattered) {
    loadScattered(index);
  } else {
    loaded_[index][octet] =
        loadRun(access, pointer(access, octet), pattern == Pattern::Broadcast ? 1 : kOctet);
  }
  return loaded_[index][octet];
}

Accesses::Elements Accesses::loadRun(const Access& access, Ir pointer, unsigned lanes) {
  const unsigned count = countOf(access, reachOf(access)), bits = 8 * access.elementBytes;
  Elements elements;
  if (lanes == 1) {
    for (unsigned i = 0; i < count; ++i)
      elements.push_back(widened(
          access, (pointer + std::int64_t{i} * access.elementBytes).load(b_.integer(bits))));
    return elements;
  }
  const Ir all = pointer.load(b_.integer(bits, count * lanes));
  for (unsigned i = 0; i < count; ++i) {
    std::array<unsigned, kOctet> picks;
    for (unsigned lane = 0; lane < kOctet; ++lane) picks[lane] = lane * count + i;
    elements.push_back(widened(access, count == 1 ? all : all.shuffled(all, picks)));
  }
  return elements;
}

Accesses::Elements Accesses::gather(const Access& access, unsigned octet) {
  const Ir base = reached(access.reach).base, first = offsets(access, octet),
           active = values_.activeLanes(octet);
  const unsigned bits = 8 * access.elementBytes;
  Elements elements;
  for (unsigned i = 0; i < countOf(access, reachOf(access)); ++i) {
    const Ir places = first + std::int64_t{i} * access.elementBytes;
    // A narrow element comes with the rest of its aligned word.
    elements.push_back(
        bits >= 32
            ? b_.gather(bits, base, places, active)
            : widened(
                  access,
                  (b_.gather(32, base, places & -4, active) >> ((places & 3) << 3)).resized(bits)));
  }
  return elements;
}

void Accesses::loadScattered(Index index) {
  const Access& access = segment_.accesses[index];
  std::array<Elements, kOctets>&merged = loaded_[index], runs, gathered;
  const Ir base = reached(access.reach).base;
  if (reachOf(access).space == Space::Local) {
    for (unsigned i = 0; i < kOctets; ++i) merged[i] = gather(access, i);
    return;
  }
  Label fromRuns = nullptr, fromGathers = nullptr;
  b_.either(
      lookConsecutive(access),
      [&] {
        for (unsigned i = 0; i < kOctets; ++i)
          runs[i] = loadRun(access, base + offsets(access, i).element(0U), kOctet);
        fromRuns = b_.here();
      },
      [&] {
        for (unsigned i = 0; i < kOctets; ++i) gathered[i] = gather(access, i);
        fromGathers = b_.here();
      });
  for (unsigned i = 0; i < kOctets; ++i) {
    for (std::size_t e = 0; e < runs[i].size(); ++e)
      merged[i].push_back(b_.merge({{runs[i][e], fromRuns}, {gathered[i][e], fromGathers}}));
  }
}

Accesses::Octets Accesses::storedOctets(const Access& access, std::size_t element) {
  Octets octets;
  for (unsigned i = 0; i < kOctets; ++i) octets[i] = values_.octet(access.values[element], i);
  return octets;
}

// An octet's elements as they lie in memory.
Ir Accesses::interleaved(const Access& access, unsigned octet) {
  std::vector<Ir> pieces;
  for (const Index value : access.values)
    pieces.push_back(values_.octet(value, octet).resized(8 * access.elementBytes));
  const std::size_t count = pieces.size();
  for (std::size_t left = count / 2; left > 0; left /= 2) {
    for (std::size_t i = 0; i < left; ++i) pieces[i] = pieces[2 * i].joined(pieces[2 * i + 1]);
  }
  std::vector<unsigned> picks(count * kOctet);
  for (unsigned i = 0; i < picks.size(); ++i) picks[i] = i % count * kOctet + i / count;
  return count == 1 ? pieces[0] : pieces[0].shuffled(pieces[0], picks);
}

Ir Accesses::valueOfLane(const Access& access, const std::vector<Spilled>& spilled, Ir lane) {
  const unsigned bits = 8 * access.elementBytes;
  const auto element = [&](std::size_t i) {
    const Index node = access.values[i];
    return (segment_.nodes[node].shape == kUniform ? values_.base(node) : spilled[i][lane])
        .resized(bits);
  };
  Ir whole = element(0).splat(spilled.size());
  for (unsigned i = 1; i < spilled.size(); ++i) whole = whole.with(i, element(i));
  return whole;
}

void Accesses::storeLastLane(const Access& access) {
  std::vector<Spilled> spilled;
  for (std::size_t i = 0; i < access.values.size(); ++i)
    spilled.emplace_back(b_, storedOctets(access, i));
  pointer(access, 0).store(valueOfLane(access, spilled, scope_.active.highestBit()), 1, true);
}

void Accesses::storeLaneByLane(const Access& access) {
  const Reach& reach = reachOf(access);
  const Reached& place = reached(access.reach);
  std::vector<Spilled> spilled;
  for (std::size_t i = 0; i < access.values.size(); ++i)
    spilled.emplace_back(b_, storedOctets(access, i));
  Octets places;
  for (unsigned i = 0; place.base && i < kOctets; ++i) places[i] = offsets(access, i);
  const std::optional<Spilled> scattered =
      place.base ? std::optional(Spilled(b_, places)) : std::nullopt;

  const auto storeLane = [&](Ir target, Ir lane) {
    const Ir value = valueOfLane(access, spilled, lane);
    target.store(access.kind == Access::Kind::Add ? target.load(value.type()) + value : value, 1,
                 true);
  };
  if (scattered) {
    const auto scatter = [&](Ir lane) { storeLane(place.base + (*scattered)[lane], lane); };
    if (!scope_.active.isConstant()) return b_.forEachBit(scope_.active, scatter);
    return b_.forEachBelow(kWarpSize, kOctet, scatter);
  }
  if (segment_.nodes[reach.address].shape.span == kWarpSize) {
    const Ir first = pointer(access, 0);
    return b_.forEachBit(scope_.active,
                         [&](Ir lane) { storeLane(first + lane * reach.bytes, lane); });
  }
  const Ir starts = b_.variable(LLVMArrayType2(b_.pointer(), kOctets));
  for (unsigned i = 0; i < kOctets; ++i) (starts + std::int64_t{i} * 8).store(pointer(access, i));
  b_.forEachBit(scope_.active, [&](Ir lane) {
    storeLane((starts + (lane & -std::int64_t{kOctet})).load(b_.pointer()) +
                  (lane & (kOctet - 1)) * reach.bytes,
              lane);
  });
}

void Accesses::storeConsecutive(const Access& access) {
  const Reach& reach = reachOf(access);
  const auto storeWhole = [&] {
    for (unsigned i = 0; i < kOctets; ++i)
      pointer(access, i).store(interleaved(access, i), 1, true);
  };
  const auto storeSome = [&] {
    if (access.values.size() > 1 || access.elementBytes < 4) return storeLaneByLane(access);
    for (unsigned i = 0; i < kOctets; ++i) {
      const Ir target = pointer(access, i), value = interleaved(access, i),
               active = values_.activeLanes(i).isNegative();
      // No other host thread writes shared memory, so the other lanes' elements may be rewritten.
      if (reach.space == Space::Shared) {
        target.store(active.choose(value, target.load(value.type())));
      } else {
        b_.intrinsic("llvm.masked.store", {value.type(), b_.pointer()},
                     {value, target, b_.word(1), active});
      }
    }
  };
  b_.either(scope_.active.compare(LLVMIntEQ, -1), storeWhole, storeSome);
}

void Accesses::store(const Access& access) {
  const Reach& reach = reachOf(access);
  if (reach.pattern == Pattern::Broadcast) return storeLastLane(access);
  if (reach.pattern == Pattern::Consecutive) return storeConsecutive(access);
  if (reach.space == Space::Local || access.kind == Access::Kind::Add)
    return storeLaneByLane(access);
  const auto storeRuns = [&] {
    for (unsigned i = 0; i < kOctets; ++i)
      (reached(access.reach).base + offsets(access, i).element(0U))
          .store(interleaved(access, i), 1, true);
  };
  b_.either(lookConsecutive(access), storeRuns, [&] { storeLaneByLane(access); });
}

}  // namespace ocelot::jit
