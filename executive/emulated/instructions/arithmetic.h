// What the arithmetic families share. They build an instruction as an expression: each function
// here appends steps, and gives the value that they compute.
//
// A type of 16 bits lives in a word whose upper half may hold anything.
#pragma once

#include <cstdint>

#include "executive/emulated/lowering/registry.h"

namespace ocelot::emulated {

// Lowerer::compute, computeHot and perLane, into a new value.
template <auto Function, class... Sources>
Value computed(Lowerer& in, Sources... sources) {
  const Value result = in.temporary(Lanewise<Function>::kWidths[0]);
  in.compute<Function>(result, sources...);
  return result;
}

template <auto Function, class... Sources>
Value computedAs(Lowerer& in, Meaning meaning, Sources... sources) {
  const Value result = in.temporary(Lanewise<Function>::kWidths[0]);
  in.computeHot<Function>(result, sources...).meaning = meaning;
  return result;
}

template <auto Function, class... Sources>
Value computedHot(Lowerer& in, Sources... sources) {
  return computedAs<Function>(in, Meaning::Opaque, sources...);
}

template <class Function, class... Sources>
Value computedPerLane(Lowerer& in, Function function, Sources... sources) {
  using Result = decltype(function(static_cast<std::uint32_t>(sources)...));
  const Value result = in.temporary(kWidthOf<Result>);
  in.perLane(function, result, sources...);
  return result;
}

// Each of these calls `build` with a zero of the host's type for `type`.
template <class Build>
Value withBits(Type type, Build build) {
  return ptx::bitsOf(type) == 64 ? build(std::uint64_t{}) : build(std::uint32_t{});
}

template <class Build>
Value withWord(Type type, Build build) {
  return ptx::isSigned(type) ? build(std::int32_t{}) : build(std::uint32_t{});
}

template <class Build>
Value withInteger(Type type, Build build) {
  if (ptx::bitsOf(type) < 64) return withWord(type, build);
  return ptx::isSigned(type) ? build(std::int64_t{}) : build(std::uint64_t{});
}

template <class Build>
Value withFloat(Type type, Build build) {
  return type == Type::F64 ? build(double{}) : build(float{});
}

inline bool isPacked(Type type) { return ptx::traitsOf(type).elements == 2; }
inline bool isF16(Type type) { return type == Type::F16 || type == Type::F16x2; }
inline bool isBF16(Type type) { return type == Type::BF16 || type == Type::BF16x2; }
inline bool isHalf(Type type) { return isF16(type) || isBF16(type); }

// Gives `value` to the instruction's first operand.
inline void setResult(Lowerer& in, Type type, Value value) {
  in.setResult(in.operand(0), type, value);
}

inline Value wordOf(Lowerer& in, std::uint32_t bits) { return in.constant(bits, Width::Word); }
inline Value constantIn(Lowerer& in, Type type, std::uint64_t bits) {
  return widthOf(type) == Width::Double ? in.constant(bits, Width::Double)
                                        : wordOf(in, static_cast<std::uint32_t>(bits));
}

// In logic.cpp.
Value bitwiseAnd(Lowerer& in, Type type, Value a, Value b);
Value bitwiseOr(Lowerer& in, Type type, Value a, Value b);
Value bitwiseXor(Lowerer& in, Type type, Value a, Value b);
Value inverted(Lowerer& in, Type type, Value a);
Value shiftedLeft(Lowerer& in, Type type, Value a, Value places);
Value shiftedRight(Lowerer& in, Type type, Value a, Value places);
// A value of 8 or 16 bits with the rest of its word filled as `type` says; any other as it is.
Value extended(Lowerer& in, Type type, Value a);
inline Value extendedSource(Lowerer& in, std::size_t index, Type type) {
  return extended(in, type, in.source(index, type));
}
inline Value upperHalf(Lowerer& in, Value word) {
  return shiftedRight(in, Type::B32, word, wordOf(in, 16));
}
// Two halves in one word. The upper half of `low` must be zero.
inline Value joinedHalves(Lowerer& in, Value high, Value low) {
  return bitwiseOr(in, Type::B32, shiftedLeft(in, Type::B32, high, wordOf(in, 16)), low);
}

// In comparison.cpp.
Value isNonZero(Lowerer& in, Type type, Value a);
Value selected(Lowerer& in, Type type, Value ifTrue, Value ifFalse, Value condition);

// In approximate.cpp.
bool isApproximate(const Lowerer& in);

// In floating.cpp, for f32 and f64.
Value saturated(Lowerer& in, Type type, Value a);

// In unrounded.cpp. Subnormals become zeros in f32, f16 and f16x2.
Value flushed(Lowerer& in, Type type, Value a);
// Takes .ftz, if `type` is one that has it. Code for sm_1x flushes f32 without saying so.
bool takeFlush(Lowerer& in, Type type);

// In convert.cpp. The f32 with the value of the lower half of a word; a NaN is some NaN.
Value widenedHalf(Lowerer& in, Type type, Value a);

}  // namespace ocelot::emulated
