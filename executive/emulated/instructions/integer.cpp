// Integer arithmetic, with its 24-bit, packed and extended-precision forms. Operands of 16 bits
// are extended where their upper halves would matter, and then use the functions of words.
#include "executive/semantics/integer.h"

#include "executive/emulated/instructions/arithmetic.h"

namespace ocelot::emulated {
namespace {

using enum Type;

Type takeInteger(Lowerer& in) { return in.takeType({U16, U32, U64, S16, S32, S64}); }
Type takeWordOrLonger(Lowerer& in) { return in.takeType({U32, U64, S32, S64}); }
Type takeIntegerOrPair(Lowerer& in) {
  return in.takeType({U16, U32, U64, S16, S32, S64, U16x2, S16x2});
}

Value sum(Lowerer& in, Type type, Value a, Value b) {
  const Value result = in.temporary(widthOf(type));
  in.append(addStep(widthOf(type), result, a, b));
  return result;
}

Value difference(Lowerer& in, Type type, Value a, Value b) {
  return withBits(type, [&]<class T>(T) { return computedHot<semantics::subtract<T>>(in, a, b); });
}

// a + sign * b, clamped to s32.
Value saturatedSum(Lowerer& in, Value a, Value b, std::int64_t sign = 1) {
  const auto add = [sign](std::int32_t x, std::int32_t y) {
    return static_cast<std::int32_t>(semantics::saturate(x + sign * y, 32, true));
  };
  return computedPerLane(in, add, a, b);
}

Value lowProduct(Lowerer& in, Type type, Value a, Value b) {
  return withBits(type, [&]<class T>(T) { return computedHot<semantics::multiply<T>>(in, a, b); });
}

Value wideProduct(Lowerer& in, Type type, Value a, Value b) {
  if (ptx::bitsOf(type) == 16) {
    return lowProduct(in, B32, extended(in, type, a), extended(in, type, b));
  }
  const Meaning meaning = type == S32 ? Meaning::MultiplyWideSigned : Meaning::MultiplyWideUnsigned;
  return withWord(
      type, [&]<class T>(T) { return computedAs<semantics::multiplyWide<T>>(in, meaning, a, b); });
}

Value highProduct(Lowerer& in, Type type, Value a, Value b) {
  if (ptx::bitsOf(type) == 16) return upperHalf(in, wideProduct(in, type, a, b));
  return withInteger(type,
                     [&]<class T>(T) { return computed<semantics::multiplyHigh<T>>(in, a, b); });
}

// Applies `operation` to the extended sources, or to each pair of their halves if they are packed.
template <class Operation>
Value onElements(Lowerer& in, Type type, Operation operation) {
  const Value a = in.source(1, type), b = in.source(2, type);
  if (!isPacked(type)) return operation(extended(in, type, a), extended(in, type, b));
  const Type element = type == S16x2 ? S16 : U16;
  const Value low = operation(extended(in, element, a), extended(in, element, b));
  const Value places = wordOf(in, 16);
  const Value high =
      operation(shiftedRight(in, element, a, places), shiftedRight(in, element, b, places));
  return joinedHalves(in, high, extended(in, U16, low));
}

// The end of an instruction of a carry chain. A subtraction adds the complement of b, so the flag
// that it leaves means "no borrow".
void finishWithCarry(Lowerer& in, Type type, Value a, Value b) {
  const Opcode opcode = in.opcode();
  if (opcode == Opcode::Sub || opcode == Opcode::Subc) b = inverted(in, type, b);
  const bool continues = opcode == Opcode::Addc || opcode == Opcode::Subc || opcode == Opcode::Madc;
  const Value carry = continues ? in.carry() : wordOf(in, opcode == Opcode::Sub);
  setResult(in, type, withBits(type, [&]<class T>(T) {
              return computed<semantics::addWithCarry<T>>(in, a, b, carry);
            }));
  if (!in.take("cc")) return;
  in.move(in.carry(), withBits(type, [&]<class T>(T) {
            return computed<semantics::carryOf<T>>(in, a, b, carry);
          }));
}

void lowerAddWithCarry(Lowerer& in) {
  const Type type = takeWordOrLonger(in);
  finishWithCarry(in, type, in.source(1, type), in.source(2, type));
}

void lowerMadWithCarry(Lowerer& in) {
  const auto product = in.requireOneOf({"lo", "hi"}) == 0 ? lowProduct : highProduct;
  const Type type = takeWordOrLonger(in);
  finishWithCarry(in, type, product(in, type, in.source(1, type), in.source(2, type)),
                  in.source(3, type));
}

void lowerAdd(Lowerer& in) {
  if (in.has("cc")) return lowerAddWithCarry(in);
  const Type type = takeIntegerOrPair(in);
  const auto add = [&](Value a, Value b) {
    return type == S32 && in.take("sat") ? saturatedSum(in, a, b) : sum(in, type, a, b);
  };
  if (isPacked(type)) return setResult(in, type, onElements(in, type, add));
  setResult(in, type, add(in.source(1, type), in.source(2, type)));
}

void lowerSub(Lowerer& in) {
  if (in.has("cc")) return lowerAddWithCarry(in);
  const Type type = takeInteger(in);
  const Value a = in.source(1, type), b = in.source(2, type);
  const bool saturates = type == S32 && in.take("sat");
  setResult(in, type, saturates ? saturatedSum(in, a, b, -1) : difference(in, type, a, b));
}

// mul.wide and mad.wide.
void lowerWide(Lowerer& in) {
  const Type type = in.takeType({U16, U32, S16, S32});
  const Type wide = type == U16 ? U32 : type == S16 ? S32 : type == U32 ? U64 : S64;
  const Value product = wideProduct(in, type, in.source(1, type), in.source(2, type));
  const bool adds = in.opcode() == Opcode::Mad;
  setResult(in, wide, adds ? sum(in, wide, product, in.source(3, wide)) : product);
}

void lowerMul(Lowerer& in) {
  if (in.take("wide")) return lowerWide(in);
  const auto product = in.requireOneOf({"lo", "hi"}) == 0 ? lowProduct : highProduct;
  const Type type = takeInteger(in);
  setResult(in, type, product(in, type, in.source(1, type), in.source(2, type)));
}

Value addedToHighPart(Lowerer& in, Type type, Value product, Value c) {
  return type == S32 && in.take("sat") ? saturatedSum(in, product, c) : sum(in, type, product, c);
}

void lowerMad(Lowerer& in) {
  if (in.has("cc")) return lowerMadWithCarry(in);
  if (in.take("wide")) return lowerWide(in);
  const bool isHigh = in.requireOneOf({"lo", "hi"}) == 1;
  const Type type = takeInteger(in);
  const Value a = in.source(1, type), b = in.source(2, type), c = in.source(3, type);
  if (isHigh) return setResult(in, type, addedToHighPart(in, type, highProduct(in, type, a, b), c));
  setResult(in, type, withBits(type, [&]<class T>(T) {
              return computedHot<semantics::multiplyAdd<T>>(in, a, b, c);
            }));
}

// mul24 and mad24. With its factors at the top of their words, the high word of a product is the
// upper 32 of the 48 bits.
void lower24Bits(Lowerer& in) {
  const bool isHigh = in.requireOneOf({"lo", "hi"}) == 1;
  const Type type = in.takeType({U32, S32});
  const Value eight = wordOf(in, 8);
  const auto factor = [&](std::size_t index) {
    const Value top = shiftedLeft(in, type, in.source(index, type), eight);
    return isHigh ? top : shiftedRight(in, type, top, eight);
  };
  const Value product = (isHigh ? highProduct : lowProduct)(in, type, factor(1), factor(2));
  if (in.opcode() == Opcode::Mul24) return setResult(in, type, product);
  setResult(in, type, (isHigh ? addedToHighPart : sum)(in, type, product, in.source(3, type)));
}

void lowerDivision(Lowerer& in) {
  const Type type = takeInteger(in);
  const Value a = extendedSource(in, 1, type), b = extendedSource(in, 2, type);
  setResult(in, type, withInteger(type, [&]<class T>(T) {
              if (in.opcode() == Opcode::Div) return computed<semantics::divide<T>>(in, a, b);
              return computed<semantics::remainder<T>>(in, a, b);
            }));
}

Value extreme(Lowerer& in, Opcode opcode, Type type, Value a, Value b) {
  return withInteger(type, [&]<class T>(T) {
    constexpr auto kMinimum = semantics::minimum<T>, kMaximum = semantics::maximum<T>;
    if constexpr (sizeof(T) == 4) {
      return opcode == Opcode::Min ? computedHot<kMinimum>(in, a, b)
                                   : computedHot<kMaximum>(in, a, b);
    } else {
      return opcode == Opcode::Min ? computed<kMinimum>(in, a, b) : computed<kMaximum>(in, a, b);
    }
  });
}

void lowerExtreme(Lowerer& in) {
  const Type type = takeIntegerOrPair(in);
  const bool relu = (type == S32 || type == S16x2) && in.take("relu");
  setResult(in, type, onElements(in, type, [&](Value a, Value b) {
              const Value winner = extreme(in, in.opcode(), type, a, b);
              return relu ? extreme(in, Opcode::Max, type, winner, wordOf(in, 0)) : winner;
            }));
}

void lowerSad(Lowerer& in) {
  const Type type = takeInteger(in);
  const Value a = extendedSource(in, 1, type), b = extendedSource(in, 2, type);
  const Value distance = difference(in, type, extreme(in, Opcode::Max, type, a, b),
                                    extreme(in, Opcode::Min, type, a, b));
  setResult(in, type, sum(in, type, distance, in.source(3, type)));
}

void lowerNeg(Lowerer& in) {
  const Type type = in.takeType({S16, S32, S64});
  setResult(in, type, difference(in, type, constantIn(in, type, 0), in.source(1, type)));
}

void lowerAbs(Lowerer& in) {
  const Type type = in.takeType({S16, S32, S64});
  const Value a = extendedSource(in, 1, type);
  setResult(in, type,
            type == S64 ? computed<semantics::absolute<std::int64_t>>(in, a)
                        : computed<semantics::absolute<std::int32_t>>(in, a));
}

// dp4a and dp2a.
template <unsigned Bits>
void lowerDotProduct(Lowerer& in) {
  const Type aType = in.takeType({U32, S32});
  const Type bType = in.takeType({U32, S32});
  const Value a = in.source(1, aType), c = in.source(3, B32);
  Value b = in.source(2, bType);
  if (Bits == 16 && in.requireOneOf({"lo", "hi"}) == 1) b = upperHalf(in, b);
  setResult(in, B32, withWord(aType, [&]<class A>(A) {
              return withWord(bType, [&]<class B>(B) {
                return computed<semantics::dotProduct<Bits, A, B>>(in, a, b, c);
              });
            }));
}

}  // namespace

void registerInteger(Registry& registry) {
  registry.add(Opcode::Add, lowerAdd);
  registry.add(Opcode::Sub, lowerSub);
  registry.add(Opcode::Mul, lowerMul);
  registry.add(Opcode::Mad, lowerMad);
  registry.add({Opcode::Addc, Opcode::Subc}, lowerAddWithCarry);
  registry.add(Opcode::Madc, lowerMadWithCarry);
  registry.add({Opcode::Mul24, Opcode::Mad24}, lower24Bits);
  registry.add({Opcode::Div, Opcode::Rem}, lowerDivision);
  registry.add({Opcode::Min, Opcode::Max}, lowerExtreme);
  registry.add(Opcode::Sad, lowerSad);
  registry.add(Opcode::Neg, lowerNeg);
  registry.add(Opcode::Abs, lowerAbs);
  registry.add(Opcode::Dp4a, lowerDotProduct<8>);
  registry.add(Opcode::Dp2a, lowerDotProduct<16>);
}

}  // namespace ocelot::emulated
