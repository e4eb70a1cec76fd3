#include "executive/llvm/plan/segment_builder.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "executive/llvm/semantics.h"

namespace ocelot::jit {
namespace {

using emulated::AddressSpace;
using emulated::laneFunctionOf;
using emulated::Meaning;
using Kind = Node::Kind;

// LLVM's time grows faster than the length of a block.
constexpr std::size_t kLongestSegment = 160;
// Accesses this close are likely to be to one array.
constexpr std::int64_t kWidestReach = 1 << 16;
constexpr unsigned kNegation = 0x0f;

Space spaceOf(const Step& step) {
  switch (step.memory.shape.space) {
    case AddressSpace::Generic: return Space::Generic;
    case AddressSpace::Shared: return Space::Shared;
    case AddressSpace::Local: return Space::Local;
    default: return Space::Global;
  }
}

// A bit for each kind of memory that the access may reach in compiled code.
unsigned memoriesOf(const Step& step) {
  const auto bit = [](Space space) { return 1U << static_cast<unsigned>(space); };
  return spaceOf(step) == Space::Generic ? bit(Space::Global) | bit(Space::Shared)
                                         : bit(spaceOf(step));
}

class SegmentBuilder {
 public:
  SegmentBuilder(const Facts& facts, bool isHopeful)
      : facts_(facts), segment_{.isCompiled = true, .isHopeful = isHopeful} {}

  void add(const Step& step) {
    std::vector<Index> sources;
    for (const Value value : step.sources) sources.push_back(nodeOf(value));
    if (step.kind == Step::Kind::Memory) return addAccess(step, std::move(sources));
    if (step.kind == Step::Kind::Collective) return addShuffle(step, sources);
    define(step.results[0], computation(step, std::move(sources)));
  }

  Segment finish(emulated::BlockIndex block, const std::function<bool(Value)>& isLive) {
    for (const auto& [value, node] : defined_) {
      if (!isLive(value) && !facts_.analysis().graph[value].inPlace) continue;
      segment_.writes.push_back({node, facts_.placeOf(value), facts_.othersNeed(block, value)});
    }
    return std::move(segment_);
  }

 private:
  const Node& operator[](Index node) const { return segment_.nodes[node]; }
  void define(Value value, Index node) { defined_[value] = node; }

  // Equal nodes are one, so that accesses through equal addresses can share a check.
  Index intern(Node node) {
    const auto [entry, isNew] = known_.try_emplace(
        {node.kind, node.bits, node.detail, node.place.slot, node.element, node.operands},
        static_cast<Index>(segment_.nodes.size()));
    if (isNew) {
      segment_.nodes.push_back(std::move(node));
    } else if (!node.anyNan) {
      segment_.nodes[entry->second].anyNan = false;
    }
    return entry->second;
  }

  Index constant(Bits bits, std::uint64_t value) {
    return intern({Kind::Constant, bits, kUniform, value});
  }

  Index nodeOf(Value value) {
    if (const auto found = defined_.find(value); found != defined_.end()) return found->second;
    const Place place = facts_.placeOf(value);
    if (const auto bits = facts_.constantOf(value)) return constant(place.bits, *bits);
    const bool hopes = segment_.isHopeful && !place.shape.isRegular();
    return intern({.kind = Kind::Read,
                   .bits = place.bits,
                   .shape = hopes ? facts_.likelyShapeOf(value) : place.shape,
                   .place = place});
  }

  Shape shapeOf(Rule rule, Bits bits, const std::vector<Index>& sources) const {
    std::vector<Operand> operands;
    for (const Index source : sources) {
      const Node& node = (*this)[source];
      Operand& operand = operands.emplace_back(Operand{node.shape});
      if (node.kind != Kind::Constant) continue;
      operand.constant = node.bits == Bits::Double ? static_cast<int64_t>(node.detail)
                                                   : static_cast<int32_t>(node.detail);
    }
    const Shape shape = shapeOfResult(rule, operands);
    return bits == Bits::One && shape != kUniform ? kIrregular : shape;
  }

  Index logic(unsigned table, std::vector<Index> sources) {
    return intern(
        {Kind::Logic, Bits::One, shapeOf(Rule::None, Bits::One, sources), table, sources});
  }

  // Comparing consecutive numbers with one bound takes no vector.
  std::optional<Index> comparisonWithBound(Rule rule, const std::vector<Index>& sources) {
    const bool inclusive = rule == Rule::SignedAtMost || rule == Rule::UnsignedAtMost;
    if (!inclusive && rule != Rule::SignedLess && rule != Rule::UnsignedLess) return std::nullopt;
    const bool reversed = (*this)[sources[0]].shape == kUniform;
    const Index rising = sources[reversed ? 1 : 0], bound = sources[reversed ? 0 : 1];
    if ((*this)[rising].shape != Shape{kWarpSize, 1} || (*this)[bound].shape != kUniform)
      return std::nullopt;
    const bool isSigned = rule == Rule::SignedLess || rule == Rule::SignedAtMost;
    const Index below = intern({.kind = Kind::Below,
                                .bits = Bits::One,
                                .detail = inclusive != reversed ? 1U : 0U,
                                .operands = {rising, bound},
                                .element = isSigned,  // For intern(), which ignores `wrap`.
                                .wrap = isSigned ? Node::Wrap::Signed : Node::Wrap::Unsigned});
    return reversed ? logic(kNegation, {below, below, below}) : below;
  }

  Index apply(emulated::LaneFunction function, Bits bits, std::vector<Index> sources,
              bool anyNan = false) {
    const KnownMeaning& meaning = *findMeaning(function);
    if (const auto comparison = comparisonWithBound(meaning.rule, sources)) return *comparison;
    Node node{Kind::Meaning, bits, shapeOf(meaning.rule, bits, sources), meaning.number, sources};
    node.anyNan = anyNan;
    if (node.shape.isRegular() && (*this)[sources[0]].shape.stride != 0) {
      if (meaning.rule == Rule::SignedWidening) node.wrap = Node::Wrap::Signed;
      if (meaning.rule == Rule::UnsignedWidening) node.wrap = Node::Wrap::Unsigned;
    }
    return intern(std::move(node));
  }

  Index computation(const Step& step, std::vector<Index> sources) {
    const auto immediate = static_cast<unsigned>(step.immediate);
    switch (step.meaning) {
      case Meaning::Move: return sources[0];
      case Meaning::PredicateLogic: return logic(immediate, std::move(sources));
      case Meaning::BlockIndex: return intern({Kind::BlockIndex, Bits::Word, kUniform, immediate});
      default:
        return apply(step.function, facts_.placeOf(step.results[0]).bits, std::move(sources),
                     !facts_.nanShows(step.results[0]));
    }
  }

  void addShuffle(const Step& step, const std::vector<Index>& sources) {
    const std::array modes{laneFunctionOf<shuffleSource<Shuffle::Up>>(),
                           laneFunctionOf<shuffleSource<Shuffle::Down>>(),
                           laneFunctionOf<shuffleSource<Shuffle::Butterfly>>(),
                           laneFunctionOf<shuffleSource<Shuffle::Index>>()};
    const Index lane = intern({Kind::LaneNumber, Bits::Word, {kWarpSize, 1}});
    const Index from = apply(modes[step.immediate], Bits::Word, {lane, sources[1], sources[2]});
    define(step.results[0],
           intern({Kind::Permuted, Bits::Word, kIrregular, 0, {sources[0], from}}));
    define(step.results[1], apply(laneFunctionOf<lessOrEqual<int32_t>>(), Bits::One,
                                  {constant(Bits::Word, 0), from}));
    segment_.needsWholeWarp = true;
  }

  Reach reachOf(const Step& step, std::vector<Index>& sources) {
    const emulated::MemoryOperation& memory = step.memory;
    Reach reach{.space = spaceOf(step), .address = sources.back(), .bytes = memory.shape.bytes};
    reach.objects = {memory.objects.shared, memory.objects.global, memory.objects.local};
    sources.pop_back();
    if (memory.indexed) {
      const Index index = sources.back();
      sources.pop_back();
      const Shape shape = (*this)[index].shape;
      if (shape.isFlat() ||
          (shape.isRegular() && int64_t{shape.stride} * (1 << memory.indexShift) == reach.bytes)) {
        const Index scaled =
            apply(memory.indexSigned ? laneFunctionOf<multiplyWide<int32_t>>()
                                     : laneFunctionOf<multiplyWide<uint32_t>>(),
                  Bits::Double, {index, constant(Bits::Word, 1U << memory.indexShift)});
        reach.address = apply(laneFunctionOf<semantics::add<uint64_t>>(), Bits::Double,
                              {reach.address, scaled});
      } else {
        reach.index = index;
        reach.shift = memory.indexShift;
        return reach;
      }
    }
    const Shape shape = (*this)[reach.address].shape;
    if (reach.space == Space::Local || !shape.isRegular()) return reach;
    const bool loads = memory.shape.kind == AccessKind::Read;
    if (shape.stride == 0 &&
        (loads || (shape == kUniform && memory.shape.kind == AccessKind::Write))) {
      reach.pattern = Reach::Pattern::Broadcast;
    } else if (shape.stride == static_cast<int32_t>(reach.bytes) &&
               memory.shape.kind != AccessKind::Atomic) {
      reach.pattern = Reach::Pattern::Consecutive;
      // Shared memory has room for a row on each side.
      reach.checksWholeSpan =
          reach.space != Space::Shared || shape.span != kWarpSize || reach.bytes > 8;
    }
    return reach;
  }

  Index share(Reach reach, int32_t offset, bool writes) {
    const auto serves = [&](const Reach& other) {
      const auto key = [](const Reach& r) {
        return std::tie(r.space, r.pattern, r.address, r.index, r.shift, r.bytes, r.objects);
      };
      const int64_t distance = int64_t{offset} - other.low;
      return key(other) == key(reach) && distance % reach.bytes == 0 &&
             std::abs(distance) < kWidestReach;
    };
    auto found = std::ranges::find_if(segment_.reaches, serves);
    if (found == segment_.reaches.end()) {
      reach.low = reach.high = offset;
      found = segment_.reaches.insert(found, reach);
    }
    found->low = std::min(found->low, offset);
    found->high = std::max(found->high, offset);
    found->writes |= writes;
    return static_cast<Index>(found - segment_.reaches.begin());
  }

  void addAccess(const Step& step, std::vector<Index> sources) {
    const AccessKind kind = step.memory.shape.kind;
    const Reach reach = reachOf(step, sources);
    const std::size_t count = kind == AccessKind::Read ? step.results.size() : sources.size();
    const auto number = static_cast<Index>(segment_.accesses.size());
    segment_.accesses.push_back({kind == AccessKind::Read    ? Access::Kind::Load
                                 : kind == AccessKind::Write ? Access::Kind::Store
                                                             : Access::Kind::Add,
                                 share(reach, step.immediate, kind != AccessKind::Read),
                                 step.immediate, static_cast<std::uint8_t>(reach.bytes / count),
                                 step.meaning == Meaning::SignedLoad, std::move(sources)});
    if (kind != AccessKind::Read) return;
    const Shape shape =
        reach.pattern == Reach::Pattern::Broadcast ? (*this)[reach.address].shape : kIrregular;
    for (std::size_t i = 0; i < count; ++i) {
      define(step.results[i], intern({.kind = Kind::Loaded,
                                      .bits = facts_.placeOf(step.results[i]).bits,
                                      .shape = shape,
                                      .detail = number,
                                      .element = static_cast<std::uint8_t>(i)}));
    }
  }

  using Key =
      std::tuple<Kind, Bits, std::uint64_t, std::uint32_t, std::uint8_t, std::vector<Index>>;

  const Facts& facts_;
  Segment segment_;
  std::map<Key, Index> known_;
  std::map<Value, Index> defined_;
};

}  // namespace

std::size_t lengthOfSegment(const Facts& facts, std::span<const Step> steps) {
  const bool compiled = facts.isCompiled(steps[0]);
  unsigned written = 0;
  std::size_t length = 0;
  for (const Step& step : steps.first(std::min(steps.size(), kLongestSegment))) {
    // The warp may have to wait at a collective, so nothing shares its segment.
    if (facts.isCompiled(step) != compiled || (step.endsBlock() && length > 0)) break;
    if (compiled && step.kind == Step::Kind::Memory) {
      if (step.memory.shape.kind != AccessKind::Read) {
        written |= memoriesOf(step);
      } else if ((written & memoriesOf(step)) != 0) {
        break;
      }
    }
    ++length;
  }
  return length;
}

std::vector<Segment> buildSegments(const Facts& facts, emulated::BlockIndex block,
                                   std::span<const Step> steps,
                                   const std::function<bool(Value)>& isLive) {
  std::vector<Segment> forms;
  for (const bool isHopeful : {true, false}) {
    SegmentBuilder builder(facts, isHopeful);
    for (const Step& step : steps) builder.add(step);
    forms.push_back(builder.finish(block, isLive));
  }
  const auto scattered = [](const Segment& segment) {
    return std::ranges::count_if(segment.accesses, [&](const Access& access) {
      return segment.reaches[access.reach].pattern == Reach::Pattern::Scattered;
    });
  };
  if (scattered(forms[0]) >= scattered(forms[1])) forms.erase(forms.begin());
  return forms;
}

}  // namespace ocelot::jit
