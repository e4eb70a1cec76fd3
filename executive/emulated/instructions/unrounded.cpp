// The floating-point instructions that never round, in every precision: abs, neg, min, max,
// copysign and testp. A single half uses the function of a pair.
#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/convert.h"
#include "executive/semantics/floating.h"
#include "executive/semantics/half.h"

namespace ocelot::emulated {
namespace {

using enum Type;
using semantics::FloatFormat;
using semantics::kBF16;
using semantics::kF16;
using semantics::packed;
using Word = std::uint32_t;

bool isOfFloats(const Lowerer& in) { return in.nextType() && ptx::isFloat(*in.nextType()); }

Type takeFloat(Lowerer& in) { return in.takeType({F16, F16x2, BF16, BF16x2, F32, F64}); }

// Flushing commutes with each of these instructions, so it is enough to flush the result. The mode
// makes no difference then, but is set to be that of the neighbouring instructions.
template <class Build>
void setFlushableResult(Lowerer& in, Type type, Build build) {
  const bool flushes = takeFlush(in, type);
  in.setFloatMode({.flushSubnormals = flushes && type == F32});
  const Value value = build();
  setResult(in, type, flushes ? flushed(in, type, value) : value);
}

template <FloatFormat Format>
Value halvesWithNewSign(Lowerer& in, Value a) {
  if (in.opcode() == Opcode::Abs)
    return computed<packed<semantics::absoluteHalf<Format>, Word>>(in, a);
  return computed<packed<semantics::negateHalf<Format>, Word>>(in, a);
}

Value withNewSign(Lowerer& in, Type type, Value a) {
  if (isF16(type)) return halvesWithNewSign<kF16>(in, a);
  if (isBF16(type)) return halvesWithNewSign<kBF16>(in, a);
  return withFloat(type, [&]<class T>(T) {
    if (in.opcode() == Opcode::Abs) return computed<semantics::absoluteFloat<T>>(in, a);
    return computed<semantics::negateFloat<T>>(in, a);
  });
}

void lowerAbsOrNeg(Lowerer& in) {
  const Type type = takeFloat(in);
  setFlushableResult(in, type, [&] { return withNewSign(in, type, in.source(1, type)); });
}

template <bool IsMaximum>
Value extreme(Lowerer& in, Type type, Value a, Value b) {
  using semantics::extremeOfFloats, semantics::extremeOfHalves;
  if (type == F32) return computedHot<extremeOfFloats<float, IsMaximum>>(in, a, b);
  if (type == F64) return computed<extremeOfFloats<double, IsMaximum>>(in, a, b);
  if (isF16(type)) return computed<packed<extremeOfHalves<kF16, IsMaximum>, Word, Word>>(in, a, b);
  return computed<packed<extremeOfHalves<kBF16, IsMaximum>, Word, Word>>(in, a, b);
}

// What .NaN and .xorsign do to each element of a minimum or maximum of a and b.
struct Amendment {
  FloatFormat format;
  bool propagatesNan, xorsSigns;

  Word operator()(Word extreme, Word a, Word b) const {
    Word result = 0;
    for (unsigned shift = 0; shift < 32; shift += format.bits()) {
      result |= element(extreme >> shift, a >> shift, b >> shift) << shift;
    }
    return result;
  }

  Word element(Word extreme, Word a, Word b) const {
    const bool hasNan = format.isNan(a) || format.isNan(b);
    if (format.isNan(extreme) || (propagatesNan && hasNan)) return format.nan();
    return format.magnitude(extreme) | ((xorsSigns ? a ^ b : extreme) & format.sign());
  }
};

template <bool IsMaximum>
void lowerExtreme(Lowerer& in) {
  const Type type = takeFloat(in);
  const bool propagatesNan = type != F64 && in.take("NaN");
  const bool xorsSigns = type != F64 && in.take("xorsign");
  if (xorsSigns) in.require("abs");
  const Value a = in.source(1, type), b = in.source(2, type);
  const auto compared = [&](Value source) {
    const Word magnitudes = type == F32 ? 0x7fffffff : 0x7fff7fff;
    return xorsSigns ? bitwiseAnd(in, B32, source, wordOf(in, magnitudes)) : source;
  };
  setFlushableResult(in, type, [&] {
    const Value value = extreme<IsMaximum>(in, type, compared(a), compared(b));
    if (!propagatesNan && !xorsSigns) return value;
    const Amendment amend{semantics::formatOf(type), propagatesNan, xorsSigns};
    return computedPerLane(in, amend, value, a, b);
  });
}

void lowerCopysign(Lowerer& in) {
  const Type type = in.takeType({F32, F64});
  const Value a = in.source(1, type), b = in.source(2, type);
  setResult(in, type, withFloat(type, [&]<class T>(T) {
              return computed<semantics::copySign<T>>(in, a, b);
            }));
}

// Whether a magnitude is in [first, last]; or also zero, which testp counts as normal.
struct Range {
  std::uint64_t first, last;
  bool includesZero = false;
};

Range takeRange(Lowerer& in, FloatFormat format) {
  switch (in.requireOneOf({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})) {
    case 0: return {0, format.largest()};
    case 1: return {format.infinity(), format.infinity()};
    case 2: return {0, format.infinity()};
    case 3: return {format.infinity() + 1, format.nan()};
    case 4: return {format.smallestNormal(), format.largest(), true};
    default: return {1, format.smallestNormal() - 1};
  }
}

void lowerTestp(Lowerer& in) {
  const Type type = in.takeType({F32, F64});
  const FloatFormat format = semantics::formatOf(type);
  const Range range = takeRange(in, format);
  setResult(in, Pred, withBits(type, [&]<class T>(T) {
              const auto test = [format, range](T bits) {
                const T magnitude = format.magnitude(bits);
                return (range.first <= magnitude && magnitude <= range.last) ||
                       (range.includesZero && magnitude == 0);
              };
              return computedPerLane(in, test, in.source(1, type));
            }));
}

}  // namespace

Value flushed(Lowerer& in, Type type, Value a) {
  if (type == F32) return computed<semantics::flushedIn<semantics::kF32>>(in, a);
  return computed<packed<semantics::flushedIn<kF16>, Word>>(in, a);
}

bool takeFlush(Lowerer& in, Type type) {
  if (type == F32) return in.take("ftz") || in.header().architecture < 20;
  return isF16(type) && in.take("ftz");
}

void registerUnrounded(Registry& registry) {
  registry.add({Opcode::Abs, Opcode::Neg}, lowerAbsOrNeg, isOfFloats);
  registry.add(Opcode::Min, lowerExtreme<false>, isOfFloats);
  registry.add(Opcode::Max, lowerExtreme<true>, isOfFloats);
  registry.add(Opcode::Copysign, lowerCopysign);
  registry.add(Opcode::Testp, lowerTestp);
}

}  // namespace ocelot::emulated
