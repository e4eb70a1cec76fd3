// What a family of instructions uses to turn one instruction into steps.
//
//   void lowerPopc(Lowerer& in) {
//     const Type type = in.takeType({Type::B32, Type::B64});
//     if (type == Type::B32) in.compute<popc<uint32_t>>(in.result(0, Type::U32), in.source(1,
//     type));
//     ...
//
// Every modifier must be taken and every operand used, or the instruction is refused by name.
// Guards are dealt with outside. Results reach their registers after all of the instruction's
// steps, so no step can overwrite a source of another.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "executive/emulated/lowering/step.h"
#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {

class FunctionLowering;
struct Placement;
using ptx::Opcode;
using ptx::Operand;
using ptx::Type;

// A memory operand. The base has 32 bits in shared, local and parameter memory, else 64.
struct AddressOperand {
  AddressSpace space;
  Value base;
  std::int64_t offset = 0;
  bool withinFrame = false;
};

class Lowerer {
 public:
  Lowerer(FunctionLowering& function, const ptx::Instruction& instruction, const Origin& origin);

  Opcode opcode() const { return instruction_.opcode; }
  const ptx::Instruction& instruction() const { return instruction_; }
  // The instruction as it was written, which instruction() may be a rewrite of.
  const Origin& origin() const { return origin_; }
  const ptx::Header& header() const;
  FunctionLowering& function() const { return function_; }
  // Throws Error, naming the instruction and where it is.
  [[noreturn]] void refuse(std::string_view why) const;

  // Modifiers, without their dots. Each is taken once; of equal candidates, the leftmost.
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  void require(std::string_view modifier);
  std::optional<unsigned> takeOneOf(std::initializer_list<std::string_view> modifiers);
  unsigned requireOneOf(std::initializer_list<std::string_view> modifiers);
  std::optional<std::string_view> takeWithPrefix(std::string_view prefix);
  std::optional<Type> nextType() const;
  Type takeType();
  Type takeType(std::initializer_list<Type> allowed);
  std::optional<Rounding> takeRounding();  // .rn, .rm, .rp or .rz
  AddressSpace takeSpace();                // Generic if there is none.
  unsigned takeVectorLength();             // 1 if there is none.
  // Takes .relaxed, .acquire, .volatile and the like, and a scope. The host's loads acquire and
  // its stores release, so they need no code. Says whether there was one other than .weak.
  bool takeMemoryOrder();
  // Takes hints about caches. With .L2::cache_hint, the last operand is dropped as well.
  void takeCacheHints();

  // Operands.
  std::size_t operandCount() const { return operandCount_; }
  const Operand& operand(std::size_t index);
  std::uint64_t immediate(std::size_t index);
  // A register (cut down if wider than the type, and negated if written !p or -x), a literal, a
  // special register, or the address of a variable. A video selector is the caller's to apply.
  Value source(const Operand& operand, Type type);
  Value source(std::size_t index, Type type) { return source(operand(index), type); }
  // A register (extended as the type says, if wider), or a sink.
  Value result(const Operand& operand, Type type);
  Value result(std::size_t index, Type type) { return result(operand(index), type); }
  // The same for a value that the caller already has.
  void setResult(const Operand& operand, Type type, Value value);
  // `count` elements in braces, or one without. A .b128 gives two values, the low half first.
  Values sources(const Operand& operand, Type type, std::size_t count);
  Values results(const Operand& operand, Type type, std::size_t count);
  // `a|b`, or just `a`, in which case the second is discarded.
  std::pair<Value, Value> resultPair(std::size_t index, Type first, Type second);
  // A register itself, with a row that no other register ever shares.
  Value inPlace(const Operand& operand, Type type);
  AddressOperand address(const Operand& operand, AddressSpace space);
  // The address with its offset added, in 64 bits, as Lanes::locate takes it.
  Value effectiveAddress(const AddressOperand& address);

  Value offsetBy(Value value, std::uint64_t offset);
  Value constant(std::uint64_t bits, Width width);
  std::optional<std::uint64_t> constantOf(Value value) const;
  Value temporary(Width width);
  Value carry();  // The flag of the extended-precision instructions: a word, 0 or 1.

  // Steps. One that is returned is valid until the next is made.

  // A pure function of up to three values on one lane, built for every SIMD level. Its types
  // decide the widths: bool is a predicate. It also runs on idle lanes, so it must never trap.
  template <auto Function, class... Sources>
  Step& compute(Value result, Sources... sources) {
    return lanewise<Function>(Lanewise<Function>::selectPlain, result, sources...);
  }
  // The same with a handler for each mix of rows and scalars: more code, so only for the hottest.
  template <auto Function, class... Sources>
  Step& computeHot(Value result, Sources... sources) {
    return lanewise<Function>(Lanewise<Function>::template selectMixed<>, result, sources...);
  }
  // A pure function that is called lane by lane: little code, any number of sources, and a lambda
  // may capture the instruction's modifiers.
  template <class Function, class... Sources>
  Step& perLane(Function function, Value result, Sources... sources) {
    return perLaneAs(function, &Function::operator(), std::index_sequence_for<Sources...>(), result,
                     {sources...});
  }
  // A function of up to three predicates, given as whole masks.
  using MaskFunction = LaneMask (*)(LaneMask, LaneMask, LaneMask);
  Step& predicateLogic(MaskFunction function, Value result, Value a, Value b, Value c);
  Step& predicateLogic(MaskFunction function, Value result, Value a, Value b) {
    return predicateLogic(function, result, a, b, b);
  }
  void move(Value result, Value source);
  // The floating-point mode of this instruction's later steps.
  void setFloatMode(FloatMode mode) { floatMode_ = mode; }

  // Anything else that the running lanes do by themselves.
  Step& effect(Values results, Values sources, Effect effect);
  // Waits for the live lanes of each lane's member mask, then calls the effect with them active.
  // An .aligned instruction has the constant kAllLanes as its mask.
  Step& collective(Values results, Values sources, Value members, Effect effect);
  // Lets other threads run until `test` returns the lane.
  void waitUntil(Values sources, std::function<LaneMask(Lanes&)> test);
  // An access of `bytes` at each lane's address, on the fast path. `values` are whole rows.
  Step& access(const AddressOperand& address, AccessKind kind, std::uint32_t bytes, Values results,
               Values values, Transfer transfer);

  Step& append(Step step);
  OpExtra& extraOf(Step& step);
  // Moves the results to their registers, and refuses what was left over.
  void finish();

 private:
  template <auto Function, class... Sources>
  Step& lanewise(Selector select, Value result, Sources... sources) {
    static_assert(sizeof...(Sources) + 1 == Lanewise<Function>::kWidths.size());
    Step& step = computeStep(select, Lanewise<Function>::kWidths, Lanewise<Function>::kUsesFloats,
                             result, {sources...});
    step.function = laneFunctionOf<Function>();
    return step;
  }

  template <class Function, class Result, class... Sources, std::size_t... I>
  Step& perLaneAs(Function function, Result (Function::*)(Sources...) const,
                  std::index_sequence<I...>, Value result, std::initializer_list<Value> sources) {
    constexpr std::array kWidths{kWidthOf<Result>, kWidthOf<Sources>...};
    return perLaneStep(kWidths, result, sources, [function](Lanes& lanes) {
      LaneMask truth = 0;
      for (const unsigned lane : lanes.each()) {
        const Result value = function(readLane<Sources>(lanes, I, lane)...);
        if constexpr (std::is_same_v<Result, bool>) {
          truth |= static_cast<LaneMask>(value) << lane;
        } else {
          lanes.result<Cell<Result>>(0)[lane] = static_cast<Cell<Result>>(value);
        }
      }
      if constexpr (std::is_same_v<Result, bool>) lanes.setPredicate(0, truth);
    });
  }

  template <class T>
  static T readLane(const Lanes& lanes, unsigned index, unsigned lane) {
    if constexpr (std::is_same_v<T, bool>) {
      return hasLane(lanes.predicate(index), lane);
    } else {
      return static_cast<T>(lanes.source<Cell<T>>(index)[lane]);
    }
  }

  Step& computeStep(Selector select, std::span<const Width> widths, bool usesFloats, Value result,
                    Values sources);
  Step& perLaneStep(std::span<const Width> widths, Value result, Values sources, Effect effect);
  void checkWidths(std::span<const Width> widths, Value result, const Values& sources) const;
  void refuseLeftoverModifier() const;
  Value genericAddress(const Placement& placement);
  Value literal(const Operand& operand, Type type);
  Value resize(Value value, Width width, bool isSigned);
  Value negate(Value value, Type type);
  std::span<const Operand> elementsOf(const Operand& operand, std::size_t count) const;
  void deliver(Value temporary, Value destination, bool isSigned);

  struct PendingResult {
    Value temporary, destination;
    bool isSigned;
  };

  FunctionLowering& function_;
  const ptx::Instruction& instruction_;
  const Origin& origin_;
  std::size_t firstStep_;
  std::size_t operandCount_;
  std::uint64_t takenModifiers_ = 0, usedOperands_ = 0;
  FloatMode floatMode_;
  boost::container::small_vector<PendingResult, 4> pending_;
};

constexpr Width widthOfBits(unsigned bits) { return bits > 32 ? Width::Double : Width::Word; }
inline Width widthOf(Type type) {
  return type == Type::Pred ? Width::Predicate : widthOfBits(ptx::bitsOf(type));
}

}  // namespace ocelot::emulated
