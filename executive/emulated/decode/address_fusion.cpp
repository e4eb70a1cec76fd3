#include <algorithm>
#include <bit>

#include "executive/emulated/decode/passes.h"

namespace ocelot::emulated {
namespace {

constexpr unsigned kLargestShift = 16;
constexpr unsigned kLongestChain = 4;

// The sum of some scalars and (index << shift).
struct IndexedAddress {
  std::vector<Value> scalars;
  Value index{};
  bool isSigned = false;
  unsigned shift = 0;
};

class Fuser {
 public:
  explicit Fuser(FlowGraph& graph) : graph_(graph), definitions_(graph.values.size()) {}

  void run() {
    std::uint32_t time = 0;
    for (block_ = 0; block_ < graph_.blocks.size(); ++block_) {
      std::vector<Step> steps;
      steps.reserve(graph_.blocks[block_].steps.size());
      for (Step& step : graph_.blocks[block_].steps) {
        if (step.kind == Step::Kind::Memory) fuse(step, steps);
        ++time;
        for (const Value value : step.results)
          definitions_[indexOf(value)] = {step.meaning, step.sources, block_, time};
        steps.push_back(std::move(step));
      }
      graph_.blocks[block_].steps = std::move(steps);
    }
  }

 private:
  // The latest, in the order of the blocks.
  struct Definition {
    Meaning meaning = Meaning::Opaque;
    Values sources;
    BlockIndex block = 0;
    std::uint32_t time = 0;
  };

  // Whether the sources that a value was made from still hold, here, what they held then.
  bool canRedo(Value value) const {
    const Definition& definition = definitions_[indexOf(value)];
    const bool sameBlock = definition.block == block_;
    if (graph_[value].inPlace) return false;
    if (definition.meaning == Meaning::Opaque || (!sameBlock && !graph_[value].assignedOnce))
      return false;
    return std::ranges::all_of(definition.sources, [&](Value source) {
      const Definition& made = definitions_[indexOf(source)];
      if (sameBlock) return made.time < definition.time;
      // A scalar from inside a loop would differ between lanes that left it at different times.
      return graph_[source].assignedOnce &&
             (graph_[source].varying || !graph_.blocks[made.block].inLoop);
    });
  }

  std::optional<IndexedAddress> decompose(Value value, unsigned depth = 0) const {
    if (depth > kLongestChain || !canRedo(value)) return std::nullopt;
    const Definition& definition = definitions_[indexOf(value)];
    const Values& sources = definition.sources;
    const ValueInfo& last = graph_[sources.back()];
    switch (definition.meaning) {
      case Meaning::Move: return decompose(sources[0], depth + 1);
      case Meaning::SignExtend:
      case Meaning::ZeroExtend:
        return IndexedAddress{{}, sources[0], definition.meaning == Meaning::SignExtend};
      case Meaning::MultiplyWideSigned:
      case Meaning::MultiplyWideUnsigned:
        if (!last.isConstant || !std::has_single_bit(last.bits)) return std::nullopt;
        return IndexedAddress{{},
                              sources[0],
                              definition.meaning == Meaning::MultiplyWideSigned,
                              static_cast<unsigned>(std::countr_zero(last.bits))};
      case Meaning::ShiftLeft64: {
        auto inner = last.isConstant && last.bits <= kLargestShift
                         ? decompose(sources[0], depth + 1)
                         : std::nullopt;
        if (!inner || !inner->scalars.empty()) return std::nullopt;
        inner->shift += last.bits;
        return inner;
      }
      case Meaning::Add64: {
        if (graph_[sources[0]].varying == last.varying) return std::nullopt;
        auto inner = decompose(sources[last.varying ? 1 : 0], depth + 1);
        if (inner) inner->scalars.push_back(sources[last.varying ? 0 : 1]);
        return inner;
      }
      default: return std::nullopt;
    }
  }

  void fuse(Step& access, std::vector<Step>& steps) {
    const AddressSpace space = access.memory.shape.space;
    if ((space != AddressSpace::Global && space != AddressSpace::Constant) ||
        !graph_[access.sources.back()].varying)
      return;
    const auto address = decompose(access.sources.back());
    if (!address || address->scalars.empty() || address->shift > kLargestShift ||
        !graph_[address->index].varying)
      return;
    Value base = address->scalars[0];
    for (const Value term : std::span(address->scalars).subspan(1)) {
      const Value sum = graph_.add(Width::Double);
      steps.push_back(addStep(Width::Double, sum, std::exchange(base, sum), term));
    }
    access.sources.back() = address->index;
    access.sources.push_back(base);
    access.memory.indexed = true;
    access.memory.indexSigned = address->isSigned;
    access.memory.indexShift = static_cast<std::uint8_t>(address->shift);
  }

  FlowGraph& graph_;
  std::vector<Definition> definitions_;
  BlockIndex block_ = 0;
};

}  // namespace

void fuseAddresses(FlowGraph& graph) { Fuser(graph).run(); }

}  // namespace ocelot::emulated
