// and, or, xor, not, cnot, lop3, the shifts and prmt.
#include <array>

#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/bits.h"

namespace ocelot::emulated {
namespace {

using enum Type;

template <auto Function>
Value onPredicates(Lowerer& in, Value a, Value b) {
  const Value result = in.temporary(Width::Predicate);
  in.predicateLogic([](LaneMask x, LaneMask y, LaneMask) { return Function(x, y); }, result, a, b);
  return result;
}

template <auto Operation>
void lowerBitwise(Lowerer& in) {
  const Type type = in.takeType({Pred, B16, B32, B64});
  setResult(in, type, Operation(in, type, in.source(1, type), in.source(2, type)));
}

void lowerNot(Lowerer& in) {
  const Type type = in.takeType({Pred, B16, B32, B64});
  setResult(in, type, inverted(in, type, in.source(1, type)));
}

void lowerCnot(Lowerer& in) {
  const Type type = in.takeType({B16, B32, B64});
  const Value isSet = isNonZero(in, type, in.source(1, type));
  setResult(in, type, selected(in, type, constantIn(in, type, 0), constantIn(in, type, 1), isSet));
}

// The function of `inputs` that has this truth table, as f(0, ...) ^ (first & what first changes).
Value lookedUp(Lowerer& in, unsigned table, std::span<const Value> inputs) {
  if (inputs.empty()) return wordOf(in, -table);
  const unsigned rows = 1U << (inputs.size() - 1);
  const unsigned always = (1U << rows) - 1;
  const unsigned ifClear = table & always;
  const unsigned change = ifClear ^ table >> rows;
  const auto rest = inputs.subspan(1);
  if (change == 0) return lookedUp(in, ifClear, rest);
  const Value term =
      change == always ? inputs[0] : bitwiseAnd(in, B32, inputs[0], lookedUp(in, change, rest));
  return ifClear == 0 ? term : bitwiseXor(in, B32, term, lookedUp(in, ifClear, rest));
}

void lowerLop3(Lowerer& in) {
  const auto combiner = in.takeOneOf({"and", "or"});
  in.takeType({B32});
  const std::uint64_t table = in.immediate(4);
  if (table > 0xff) in.refuse("its lookup table has more than 8 bits");
  const std::array inputs{in.source(1, B32), in.source(2, B32), in.source(3, B32)};
  const Value value = lookedUp(in, table, inputs);
  if (!combiner) return setResult(in, B32, value);
  const auto [word, predicate] = in.resultPair(0, B32, Pred);
  const auto combine = *combiner == 0 ? bitwiseAnd : bitwiseOr;
  in.move(predicate, combine(in, Pred, isNonZero(in, B32, value), in.source(5, Pred)));
  in.move(word, value);
}

void lowerShl(Lowerer& in) {
  const Type type = in.takeType({B16, B32, B64});
  setResult(in, type, shiftedLeft(in, type, in.source(1, type), in.source(2, U32)));
}

void lowerShr(Lowerer& in) {
  const Type type = in.takeType({B16, B32, B64, U16, U32, U64, S16, S32, S64});
  setResult(in, type, shiftedRight(in, type, extendedSource(in, 1, type), in.source(2, U32)));
}

void lowerShf(Lowerer& in) {
  const bool isLeft = in.requireOneOf({"r", "l"}) == 1;
  const bool clamps = in.requireOneOf({"wrap", "clamp"}) == 1;
  in.takeType({B32});
  using semantics::funnelShift;
  constexpr std::array kShifts{&computed<funnelShift<false, false>, Value, Value, Value>,
                               &computed<funnelShift<false, true>, Value, Value, Value>,
                               &computed<funnelShift<true, false>, Value, Value, Value>,
                               &computed<funnelShift<true, true>, Value, Value, Value>};
  const auto shift = kShifts[2 * isLeft + clamps];
  setResult(in, B32, shift(in, in.source(1, B32), in.source(2, B32), in.source(3, U32)));
}

void lowerPrmt(Lowerer& in) {
  // For each mode, the plain selectors that the operand's two low bits stand for.
  static constexpr std::uint32_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  in.takeType({B32});
  Value selector = in.source(3, B32);
  if (const auto mode = in.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    const auto expand = [row = kSelectors[*mode]](std::uint32_t c) { return row[c % 4]; };
    selector = computedPerLane(in, expand, selector);
  }
  setResult(in, B32,
            computed<semantics::permute>(in, in.source(1, B32), in.source(2, B32), selector));
}

}  // namespace

Value bitwiseAnd(Lowerer& in, Type type, Value a, Value b) {
  if (type == Pred) return onPredicates<semantics::bitwiseAnd<LaneMask>>(in, a, b);
  return withBits(type,
                  [&]<class T>(T) { return computedHot<semantics::bitwiseAnd<T>>(in, a, b); });
}

Value bitwiseOr(Lowerer& in, Type type, Value a, Value b) {
  if (type == Pred) return onPredicates<semantics::bitwiseOr<LaneMask>>(in, a, b);
  return withBits(type, [&]<class T>(T) { return computedHot<semantics::bitwiseOr<T>>(in, a, b); });
}

Value bitwiseXor(Lowerer& in, Type type, Value a, Value b) {
  if (type == Pred) return onPredicates<semantics::bitwiseXor<LaneMask>>(in, a, b);
  return withBits(type,
                  [&]<class T>(T) { return computedHot<semantics::bitwiseXor<T>>(in, a, b); });
}

Value inverted(Lowerer& in, Type type, Value a) {
  if (type != Pred) return bitwiseXor(in, type, a, constantIn(in, type, -1));
  const Value result = in.temporary(Width::Predicate);
  in.predicateLogic([](LaneMask x, LaneMask, LaneMask) { return ~x; }, result, a, a);
  return result;
}

Value shiftedLeft(Lowerer& in, Type type, Value a, Value places) {
  if (ptx::bitsOf(type) < 64)
    return computedHot<semantics::shiftLeft<std::uint32_t>>(in, a, places);
  return computedAs<semantics::shiftLeft<std::uint64_t>>(in, Meaning::ShiftLeft64, a, places);
}

Value shiftedRight(Lowerer& in, Type type, Value a, Value places) {
  return withInteger(
      type, [&]<class T>(T) { return computedHot<semantics::shiftRight<T>>(in, a, places); });
}

Value extended(Lowerer& in, Type type, Value a) {
  const unsigned bits = ptx::bitsOf(type);
  if (bits >= 32) return a;
  if (const auto constant = in.constantOf(a)) {
    return constantIn(in, type, semantics::elementOf(*constant, 0, bits, ptx::isSigned(type)));
  }
  if (!ptx::isSigned(type)) return bitwiseAnd(in, B32, a, wordOf(in, (1U << bits) - 1));
  const Value unused = wordOf(in, 32 - bits);
  return shiftedRight(in, S32, shiftedLeft(in, B32, a, unused), unused);
}

void registerLogic(Registry& registry) {
  registry.add(Opcode::And, lowerBitwise<bitwiseAnd>);
  registry.add(Opcode::Or, lowerBitwise<bitwiseOr>);
  registry.add(Opcode::Xor, lowerBitwise<bitwiseXor>);
  registry.add(Opcode::Not, lowerNot);
  registry.add(Opcode::Cnot, lowerCnot);
  registry.add(Opcode::Lop3, lowerLop3);
  registry.add(Opcode::Shl, lowerShl);
  registry.add(Opcode::Shr, lowerShr);
  registry.add(Opcode::Shf, lowerShf);
  registry.add(Opcode::Prmt, lowerPrmt);
}

}  // namespace ocelot::emulated
