// cvt. semantics::Conversion does any conversion lane by lane; the common ones have quick steps.
#include "executive/semantics/convert.h"

#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/floating.h"
#include "executive/semantics/half.h"
#include "executive/semantics/integer.h"

namespace ocelot::emulated {
namespace {

using enum Type;
using semantics::cast;
using semantics::Conversion;
using Word = std::uint32_t;

bool isFp8(Type type) { return type == E4M3x2 || type == E5M2x2; }
bool isSingleOrDouble(Type type) { return type == F32 || type == F64; }

// The forms whose types and modifiers are for machine learning.
bool isNarrowForm(const Lowerer& in, Type to, Type from) {
  return isPacked(to) || isPacked(from) || to == TF32 || from == TF32 || in.has("relu") ||
         in.has("satfinite");
}

void takeNarrowModifiers(Lowerer& in, Conversion& how) {
  const bool fromFp8 = isFp8(how.from) && how.to == F16x2;
  const bool toFp8 = isFp8(how.to) && (how.from == F32 || how.from == F16x2);
  const bool fromSingle = how.from == F32 && (isHalf(how.to) || how.to == TF32);
  if (!fromFp8 && !toFp8 && !fromSingle) in.refuse("sm_90a has no such conversion");
  how.tiesAway = how.to == TF32 && in.take("rna");
  if (fromSingle && !how.tiesAway) {
    how.rounding = in.requireOneOf({"rn", "rz"}) == 0 ? Rounding::Nearest : Rounding::Zero;
  } else if (!fromSingle) {
    in.require("rn");
  }
  how.relu = !how.tiesAway && in.take("relu");
  if (toFp8) in.require("satfinite");
  const bool maySaturate = fromSingle && (how.to != TF32 || how.tiesAway);
  how.staysFinite = toFp8 || (maySaturate && in.take("satfinite"));
}

void takeModifiers(Lowerer& in, Conversion& how) {
  const bool fromFloat = ptx::isFloat(how.from), toFloat = ptx::isFloat(how.to);
  how.saturate = in.take("sat");
  how.flush = (how.from == F32 || how.to == F32) && takeFlush(in, F32);
  if (fromFloat && (!toFloat || how.to == how.from)) {
    const auto rounding = in.takeOneOf({"rni", "rmi", "rpi", "rzi"});
    if (!rounding && !toFloat) in.refuse("it needs .rni, .rzi, .rmi or .rpi");
    how.toIntegral = rounding.has_value();
    how.rounding = static_cast<Rounding>(rounding.value_or(0));
  } else if (toFloat) {
    const auto rounding = in.takeRounding();
    const bool isOptional = fromFloat && ptx::bitsOf(how.to) >= ptx::bitsOf(how.from);
    if (!rounding && !isOptional) in.refuse("it needs .rn, .rz, .rm or .rp");
    how.rounding = rounding.value_or(Rounding::Nearest);
  }
}

Conversion takeConversion(Lowerer& in) {
  const auto takeType = [&] {
    return in.takeType({U8, U16, U32, U64, S8, S16, S32, S64, F16, BF16, F32, F64, F16x2, BF16x2,
                        TF32, E4M3x2, E5M2x2});
  };
  const Type to = takeType();
  Conversion how{to, takeType()};
  (isNarrowForm(in, how.to, how.from) ? takeNarrowModifiers : takeModifiers)(in, how);
  return how;
}

Value exactly(Lowerer& in, const Conversion& how, Value a) {
  return withBits(how.to, [&]<class To>(To) {
    return withBits(how.from, [&]<class From>(From) {
      return computedPerLane(in, [how](From bits) { return static_cast<To>(how(bits)); }, a);
    });
  });
}

// An integer's low bits, extended as the narrower of the two types says, and then as the result's.
Value resizedInteger(Lowerer& in, Type to, Type from) {
  const unsigned toBits = ptx::bitsOf(to), fromBits = ptx::bitsOf(from);
  // Reading a source as a narrower type cuts it down.
  if (toBits <= fromBits) return extended(in, to, in.source(1, fromBits == 64 ? to : from));
  const Value word = extendedSource(in, 1, from);
  if (toBits < 64) return ptx::isSigned(from) && to == U16 ? extended(in, to, word) : word;
  const Meaning meaning = ptx::isSigned(from) ? Meaning::SignExtend : Meaning::ZeroExtend;
  return withWord(
      from, [&]<class T>(T) { return computedAs<cast<std::uint64_t, T>>(in, meaning, word); });
}

Value integral(Lowerer& in, Type type, Rounding rounding, Value a) {
  return withFloat(type, [&]<class T>(T) {
    using semantics::roundToIntegral;
    switch (rounding) {
      case Rounding::Nearest: return computed<roundToIntegral<T, Rounding::Nearest>>(in, a);
      case Rounding::Down: return computed<roundToIntegral<T, Rounding::Down>>(in, a);
      case Rounding::Up: return computed<roundToIntegral<T, Rounding::Up>>(in, a);
      default: return computed<roundToIntegral<T, Rounding::Zero>>(in, a);
    }
  });
}

Value canonicalSingle(Lowerer& in, Value a) {
  return computed<static_cast<float (*)(float)>(semantics::canonical)>(in, a);
}

// Each of the next functions gives nothing for a form that it has no quick steps for.

std::optional<Value> integerToFloat(Lowerer& in, const Conversion& how, Value a) {
  if (!isSingleOrDouble(how.to) || how.rounding != Rounding::Nearest) return {};
  const Value whole = extended(in, how.from, a);
  return withFloat(how.to, [&]<class To>(To) {
    return withInteger(how.from,
                       [&]<class From>(From) { return computed<cast<To, From>>(in, whole); });
  });
}

std::optional<Value> floatToInteger(Lowerer& in, const Conversion& how, Value a) {
  if (ptx::bitsOf(how.to) < 32) return {};
  const Type from = isHalf(how.from) ? F32 : how.from;
  if (isHalf(how.from)) a = widenedHalf(in, how.from, a);
  if (how.rounding != Rounding::Zero) a = integral(in, from, how.rounding, a);
  return withInteger(how.to, [&]<class To>(To) {
    return withFloat(from, [&]<class From>(From) {
      return computed<semantics::truncateToInteger<To, From>>(in, a);
    });
  });
}

std::optional<Value> singleToHalf(Lowerer& in, const Conversion& how, Value a) {
  if (how.rounding != Rounding::Nearest || how.flush || how.saturate || how.relu ||
      how.staysFinite) {
    return {};
  }
  if (isF16(how.to)) return computed<semantics::narrow<semantics::kF16>>(in, a);
  return computed<semantics::narrow<semantics::kBF16>>(in, a);
}

std::optional<Value> floatToSingleOrDouble(Lowerer& in, const Conversion& how, Value a) {
  if (how.from == how.to) {
    if (how.toIntegral) return integral(in, how.to, how.rounding, a);
    return how.flush ? canonicalSingle(in, flushed(in, F32, a)) : a;
  }
  if (how.from == F64) {
    in.setFloatMode({how.rounding, how.flush});
    return computed<cast<float, double>>(in, a);
  }
  if (how.from == F32)
    return computed<cast<double, float>>(in, how.flush ? canonicalSingle(in, a) : a);
  if (how.to == F64 || how.flush) return {};
  const Value single = widenedHalf(in, how.from, a);
  return how.from == BF16 ? single : canonicalSingle(in, single);
}

std::optional<Value> quickly(Lowerer& in, const Conversion& how, Value a) {
  if (!ptx::isFloat(how.to))
    return ptx::isFloat(how.from) ? floatToInteger(in, how, a) : std::nullopt;
  if (isHalf(how.to) && how.from == F32) return singleToHalf(in, how, a);
  if (!isSingleOrDouble(how.to)) return {};
  const auto value = (ptx::isFloat(how.from) ? floatToSingleOrDouble : integerToFloat)(in, how, a);
  return value && how.saturate ? saturated(in, how.to, *value) : value;
}

// Converts the lowest element of `a`.
Value converted(Lowerer& in, const Conversion& how, Value a) {
  const auto value = quickly(in, how, a);
  return value ? *value : exactly(in, how, a);
}

// A pair is made from two sources, the upper element first, or from one pair.
Value convertedPair(Lowerer& in, const Conversion& how) {
  const auto halfOf = [&](Type type) { return wordOf(in, ptx::bitsOf(type) / 2); };
  const Value a = in.source(1, how.from);
  const Value high = isPacked(how.from) ? shiftedRight(in, B32, a, halfOf(how.from)) : a;
  const Value low = isPacked(how.from) ? a : in.source(2, how.from);
  return bitwiseOr(in, B32, shiftedLeft(in, B32, converted(in, how, high), halfOf(how.to)),
                   converted(in, how, low));
}

void lowerPack(Lowerer& in) {
  in.require("sat");
  const Type element = in.takeType({U16, S16, U8, S8, U4, S4, U2, S2});
  in.takeType({S32});
  const unsigned bits = ptx::bitsOf(element);
  const Value rest = bits == 16 ? wordOf(in, 0) : in.source(3, in.takeType({B32}));
  const auto pack = [bits, isSigned = ptx::isSigned(element)](std::int32_t a, std::int32_t b,
                                                              Word c) {
    for (const std::int32_t value : {a, b}) {
      c = c << bits | (semantics::saturate(value, bits, isSigned) & ((1U << bits) - 1));
    }
    return c;
  };
  in.perLane(pack, in.result(0, U32), in.source(1, S32), in.source(2, S32), rest);
}

void lowerCvt(Lowerer& in) {
  if (in.take("pack")) return lowerPack(in);
  const Conversion how = takeConversion(in);
  in.setFloatMode({.flushSubnormals = how.flush});
  const bool resizes = !ptx::isFloat(how.to) && !ptx::isFloat(how.from) && !how.saturate;
  setResult(in, how.to,
            resizes            ? resizedInteger(in, how.to, how.from)
            : isPacked(how.to) ? convertedPair(in, how)
                               : converted(in, how, in.source(1, how.from)));
}

}  // namespace

Value widenedHalf(Lowerer& in, Type type, Value a) {
  if (isBF16(type)) return shiftedLeft(in, B32, a, wordOf(in, 16));
  return computed<semantics::widen<semantics::kF16>>(in, a);
}

void registerConvert(Registry& registry) { registry.add(Opcode::Cvt, lowerCvt); }

}  // namespace ocelot::emulated
