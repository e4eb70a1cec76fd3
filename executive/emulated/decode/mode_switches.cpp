#include <bit>

#include "executive/emulated/decode/passes.h"
#include "executive/semantics/floating.h"
#include "executive/semantics/quantisation.h"

namespace ocelot::emulated {
namespace {

// What the definitions so far tell of the values that are assigned once.
class Bounded {
 public:
  explicit Bounded(const FlowGraph& graph) : graph_(graph), isFraction_(graph.values.size()) {}

  void note(const Step& step) {
    if (step.function == laneFunctionOf<semantics::saturateFloat<float>>())
      isFraction_[indexOf(step.results[0])] = graph_[step.results[0]].assignedOnce;
  }

  bool quantisesDown(const Step& step) const {
    if (step.function != laneFunctionOf<semantics::fmaFloats<float>>() || !step.floatMode ||
        step.floatMode->rounding != Rounding::Down || !isFraction_[indexOf(step.sources[0])])
      return false;
    const float scale = constant(step.sources[1]), offset = constant(step.sources[2]);
    return scale >= 1 && offset >= 2 * scale && offset < 0x1p100F;
  }

 private:
  // 0 if it is none.
  float constant(Value value) const {
    return graph_[value].isConstant
               ? std::bit_cast<float>(static_cast<std::uint32_t>(graph_[value].bits))
               : 0;
  }

  const FlowGraph& graph_;
  std::vector<bool> isFraction_;
};

}  // namespace

void avoidModeSwitches(FlowGraph& graph) {
  Bounded bounded(graph);
  for (BasicBlock& block : graph.blocks) {
    for (Step& step : block.steps) {
      bounded.note(step);
      if (!bounded.quantisesDown(step)) continue;
      step.select = Lanewise<semantics::quantiseDown>::selectMixed<0b110>;
      step.function = laneFunctionOf<semantics::quantiseDown>();
      step.floatMode->rounding = Rounding::Nearest;
    }
  }
}

}  // namespace ocelot::emulated
