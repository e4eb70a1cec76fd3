// The form in which a function is analysed: steps that each become one op, over numbered values.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "executive/emulated/handlers/lanewise.h"
#include "executive/emulated/machine/code.h"
#include "executive/semantics/rounding.h"

namespace ocelot::emulated {

enum class Value : std::uint32_t {};
using Values = boost::container::small_vector<Value, 4>;

constexpr std::size_t indexOf(Value value) { return static_cast<std::size_t>(value); }

struct ValueInfo {
  Width width;
  bool isConstant = false;
  bool inPlace = false;  // An asynchronous instruction reads or writes it later.
  std::uint64_t bits = 0;
  // Found by the passes.
  bool assignedOnce = false;  // By a step that comes before every use.
  bool hoisted = false;
  bool varying = false;  // It takes a row or a mask, not a scalar.
};

using semantics::Rounding;

// The mode of the host's floating-point unit during a step.
struct FloatMode {
  Rounding rounding = Rounding::Nearest;
  bool flushSubnormals = false;  // Of operands and results.

  bool operator==(const FloatMode&) const = default;
};

// The few meanings that the optimiser knows.
enum class Meaning : std::uint8_t {
  Opaque,
  Move,
  Add64,
  ShiftLeft64,
  SignExtend,  // 32 to 64 bits.
  ZeroExtend,
  MultiplyWideSigned,
  MultiplyWideUnsigned,
  // The following use the step's immediate.
  PredicateLogic,  // The truth table.
  BlockIndex,      // The axis.
  Shuffle,         // The mode: up, down, butterfly or index.
  // Of accesses.
  SignedLoad,  // Its elements, of 8 or 16 bits, are extended with their signs.
  AtomicAdd,   // Of integers.
};

// Identifies the function that gives a step's meaning on one lane.
using LaneFunction = void (*)();
template <auto Function>
LaneFunction laneFunctionOf() {
  return reinterpret_cast<LaneFunction>(Function);
}

// What a step's results depend on besides its sources.
enum class Dependence : std::uint8_t {
  Launch,    // Nothing that changes in a launch, so it can be computed ahead, or dropped.
  Position,  // The block or the frame. It can be dropped if unused.
  World,     // It reads or changes other state, or can fail.
};

struct Step {
  enum class Kind : std::uint8_t {
    Compute,  // `select` gives the handler.
    Effect,
    Memory,  // The last source is the address; if indexed, the base, with the index before it.
    Label,
    // These end a basic block.
    Collective,  // The last source is the member mask.
    Barrier,     // Sources as a Collective's; a whole warp at a plain barrier takes a short cut.
    Call,
    Jump,
    Branch,  // To `label` where the source is true, or false if `negated`.
    IndexedBranch,
    ExitIf,
    Exit,
    Return,
  };

  Kind kind = Kind::Effect;
  Meaning meaning = Meaning::Opaque;
  Dependence dependence = Dependence::World;
  bool perThread = true;  // Its results may differ between lanes even if its sources do not.
  bool polls = false;     // A loop around it may be waiting for another thread.
  bool negated = false;
  std::optional<FloatMode> floatMode;  // Unset if it does not matter.
  std::int32_t immediate = 0;          // For Memory, the offset from the address.
  std::uint32_t label = 0;
  Values results, sources;
  Selector select = nullptr;
  LaneFunction function = nullptr;
  MemoryOperation memory;
  OpExtra* extra = nullptr;  // Its `targets` are labels until the ops are emitted.
  const Origin* origin = nullptr;

  bool endsBlock() const { return kind >= Kind::Collective; }
};

struct LoweredFunction {
  std::vector<Step> steps;
  std::vector<ValueInfo> values;
  std::uint32_t labelCount = 0;
  std::uint64_t seed = 0;  // If not 0, it chooses which way of a divergent branch runs first.

  const ValueInfo& operator[](Value value) const { return values[indexOf(value)]; }
  ValueInfo& operator[](Value value) { return values[indexOf(value)]; }
  Value add(const ValueInfo& info) {
    values.push_back(info);
    return static_cast<Value>(values.size() - 1);
  }
};

Step pureStep(Selector select, Value result, Values sources);
// `truthTable` is as in `lop3`, over three predicates.
Step predicateStep(unsigned truthTable, Value result, Values sources);
Step addStep(Width width, Value result, Value a, Value b);
// The offset of the running frame in local memory.
Step frameBaseStep(Value result);
// Copies a value, or makes a row of a scalar.
Step moveStep(Width width, Value result, Value source);

}  // namespace ocelot::emulated
