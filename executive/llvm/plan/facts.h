#pragma once

#include <optional>
#include <span>
#include <vector>

#include "executive/emulated/decode/analysis.h"
#include "executive/emulated/decode/liveness.h"
#include "executive/llvm/plan/meanings.h"

namespace ocelot::jit {

using emulated::Step;
using emulated::Value;

struct Operand {
  Shape shape;
  std::optional<std::int64_t> constant;
};

Shape shapeOfResult(Rule rule, std::span<const Operand> operands);

// The rows that the prologue computes. Their shapes are observed rather than derived.
std::vector<Value> hoistedRows(const emulated::Analysis& analysis);

// What is known of a kernel's values and steps, wherever they are.
class Facts {
 public:
  Facts(const emulated::Analysis& analysis, std::span<const Shape> ofHoistedRows);

  const emulated::Analysis& analysis() const { return analysis_; }
  const emulated::Liveness& liveness() const { return liveness_; }
  // The commonest. Steps that need another are interpreted.
  emulated::FloatMode floatMode() const { return floatMode_; }

  bool isCompiled(const Step& step) const;
  // Whether lanes that wait elsewhere while the block runs will read the value.
  bool othersNeed(emulated::BlockIndex block, Value value) const;
  Place placeOf(Value value) const;
  // The shape that it has if no lanes take another way than the rest.
  Shape likelyShapeOf(Value value) const { return *likelyShapes_[indexOf(value)]; }
  std::optional<std::uint64_t> constantOf(Value value) const { return constants_[indexOf(value)]; }
  bool nanShows(Value value) const { return nanShows_[indexOf(value)]; }

 private:
  void chooseFloatMode();
  void findConstants();
  void findShapes(std::span<const Shape> ofHoistedRows, bool lanesPart);
  bool refineShapes(emulated::BlockIndex block, bool lanesPart);
  std::optional<Shape> shapeOf(const Step& step) const;
  void findShownNans();

  const emulated::Analysis& analysis_;
  const emulated::FlowGraph& graph_;
  const emulated::Liveness liveness_;
  emulated::FloatMode floatMode_;
  std::vector<std::optional<std::uint64_t>> constants_;
  std::vector<std::optional<Shape>> shapes_, likelyShapes_;
  std::vector<bool> nanShows_;
};

}  // namespace ocelot::jit
