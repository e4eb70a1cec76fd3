// add, sub, mul and fma of f16, bf16 and their pairs.
#include "executive/semantics/half.h"

#include "executive/emulated/instructions/arithmetic.h"

namespace ocelot::emulated {
namespace {

using enum Type;
using semantics::FloatFormat;
using semantics::packed;
using Word = std::uint32_t;

bool isOfHalves(const Lowerer& in) { return in.nextType() && isHalf(*in.nextType()); }

// A function of words that computes in floats, and so needs the default mode.
template <auto Function, class... Sources>
Value computedInFloats(Lowerer& in, Sources... sources) {
  const Value result = in.temporary(Width::Word);
  in.compute<Function>(result, sources...).floatMode = FloatMode{};
  return result;
}

template <class>
using WordFor = Word;

template <auto Function, class... Sources>
Value onEachHalf(Lowerer& in, Type type, Sources... sources) {
  if (!isPacked(type)) return computedInFloats<Function>(in, sources...);
  return computedInFloats<packed<Function, WordFor<Sources>...>>(in, sources...);
}

template <FloatFormat Format>
Value unflushed(Lowerer& in, Type type, Value a, Value b) {
  switch (in.opcode()) {
    case Opcode::Add: return onEachHalf<semantics::addHalves<Format>>(in, type, a, b);
    case Opcode::Sub: return onEachHalf<semantics::subtractHalves<Format>>(in, type, a, b);
    case Opcode::Mul: return onEachHalf<semantics::multiplyHalves<Format>>(in, type, a, b);
    default: return onEachHalf<semantics::fmaHalves<Format>>(in, type, a, b, in.source(3, type));
  }
}

// The forms with .ftz are rare, so they all go through fma.
Value flushing(Lowerer& in, Type type, Value a, Value b) {
  const auto fma = [&](Value x, Value y, Value z) {
    return computedInFloats<packed<semantics::fmaHalvesFlushing, Word, Word, Word>>(in, x, y, z);
  };
  constexpr Word kOnes = 0x3c003c00, kSigns = 0x80008000;
  switch (in.opcode()) {
    case Opcode::Add: return fma(b, wordOf(in, kOnes), a);
    case Opcode::Sub: return fma(b, wordOf(in, kOnes | kSigns), a);
    case Opcode::Mul: return fma(a, b, wordOf(in, kSigns));
    default: return fma(a, b, in.source(3, type));
  }
}

void lowerArithmetic(Lowerer& in) {
  const Type type = in.takeType();
  const bool isFma = in.opcode() == Opcode::Fma;
  if (!in.take("rn") && isFma) in.require("rn");
  const Value a = in.source(1, type), b = in.source(2, type);
  Value value = takeFlush(in, type) ? flushing(in, type, a, b)
                : isF16(type)       ? unflushed<semantics::kF16>(in, type, a, b)
                                    : unflushed<semantics::kBF16>(in, type, a, b);
  if (isFma && in.take("oob")) {
    value = computed<packed<semantics::zeroIfOutOfBounds, Word, Word, Word>>(in, value, a, b);
  }
  if (isFma && in.take("relu")) {
    value = computed<packed<semantics::rectifyHalf, Word>>(in, value);
  } else if (isF16(type) && in.take("sat")) {
    value = computed<packed<semantics::saturateHalf, Word>>(in, value);
  }
  setResult(in, type, value);
}

}  // namespace

void registerHalf(Registry& registry) {
  registry.add({Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma}, lowerArithmetic, isOfHalves);
}

}  // namespace ocelot::emulated
