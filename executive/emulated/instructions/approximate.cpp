// The instructions that go through the GPU's special function unit: those with .approx, and
// div.full.
#include "executive/semantics/approximate.h"

#include "executive/emulated/instructions/arithmetic.h"

namespace ocelot::emulated {
namespace {

using enum Type;
using semantics::kBF16;
using semantics::kF16;
using semantics::kF32;
namespace unit = semantics::unit;

// Says whether subnormals are flushed. PTX before 1.4 had no modifiers here, and meant .approx.ftz.
bool takeApproximateAndFlush(Lowerer& in) { return !in.take("approx") || in.take("ftz"); }

template <auto Function>
void lowerAs(Lowerer& in, Type type) {
  setResult(in, type, computed<Function>(in, in.source(1, type)));
}

template <auto Flushing, auto Keeping>
void lowerSingle(Lowerer& in) {
  in.takeType({F32});
  takeApproximateAndFlush(in) ? lowerAs<Flushing>(in, F32) : lowerAs<Keeping>(in, F32);
}

template <auto Function>
void lowerHalves(Lowerer& in, Type type) {
  const Value a = in.source(1, type);
  const auto ofLowHalf = [&](Value half) {
    return isF16(type) ? computed<semantics::onHalf<kF16, Function>>(in, half)
                       : computed<semantics::onHalf<kBF16, Function>>(in, half);
  };
  const Value low = ofLowHalf(a);
  setResult(in, type, isPacked(type) ? joinedHalves(in, ofLowHalf(upperHalf(in, a)), low) : low);
}

void lowerRcp(Lowerer& in) {
  if (in.nextType() != F64) {
    return lowerSingle<unit::reciprocal<kF32>, semantics::approximateReciprocal>(in);
  }
  in.require("approx");
  in.require("ftz");
  lowerAs<semantics::onUpperWord<unit::reciprocal<unit::kUpperWord>>>(in, in.takeType());
}

void lowerRsqrt(Lowerer& in) {
  if (in.nextType() != F64) {
    return lowerSingle<unit::reciprocalRoot<kF32>, semantics::approximateReciprocalRoot>(in);
  }
  const Type type = in.takeType();
  if (in.take("approx") && in.take("ftz")) {
    return lowerAs<semantics::onUpperWord<unit::reciprocalRoot<unit::kUpperWord>>>(in, type);
  }
  lowerAs<semantics::refinedReciprocalRoot>(in, type);
}

void lowerEx2(Lowerer& in) {
  if (in.nextType() == F32) {
    return lowerSingle<unit::exponential, semantics::approximateExponential>(in);
  }
  const Type type = in.takeType({F16, F16x2, BF16, BF16x2});
  in.require("approx");
  if (isBF16(type)) in.require("ftz");
  lowerHalves<unit::exponential>(in, type);
}

void lowerTanh(Lowerer& in) {
  const Type type = in.takeType({F32, F16, F16x2, BF16, BF16x2});
  in.require("approx");
  if (type == F32) return lowerAs<unit::hyperbolicTangent>(in, type);
  lowerHalves<unit::hyperbolicTangent>(in, type);
}

void lowerDiv(Lowerer& in) {
  in.takeType({F32});
  const bool isFull = in.take("full");
  in.setFloatMode({Rounding::Nearest, isFull ? in.take("ftz") : takeApproximateAndFlush(in)});
  const Value a = in.source(1, F32), b = in.source(2, F32);
  setResult(in, F32,
            isFull ? computed<semantics::approximateQuotient<true>>(in, a, b)
                   : computed<semantics::approximateQuotient<false>>(in, a, b));
}

}  // namespace

// Before PTX 1.4, a plain div.f32, rcp.f32 or sqrt.f32 was the approximate one.
bool isApproximate(const Lowerer& in) {
  const bool isPlain = in.nextType() == F32 && in.instruction().modifiers.size() == 1;
  return in.has("approx") || in.has("full") || isPlain;
}

void registerApproximate(Registry& registry) {
  registry.add(Opcode::Rcp, lowerRcp, isApproximate);
  registry.add(Opcode::Sqrt, lowerSingle<unit::root, semantics::approximateRoot>, isApproximate);
  registry.add(Opcode::Div, lowerDiv, isApproximate);
  registry.add(Opcode::Rsqrt, lowerRsqrt);
  registry.add(Opcode::Sin, lowerSingle<unit::sinusoid<false>, unit::sinusoid<false>>);
  registry.add(Opcode::Cos, lowerSingle<unit::sinusoid<true>, unit::sinusoid<true>>);
  registry.add(Opcode::Lg2, lowerSingle<unit::logarithm, semantics::approximateLogarithm>);
  registry.add(Opcode::Ex2, lowerEx2);
  registry.add(Opcode::Tanh, lowerTanh);
}

}  // namespace ocelot::emulated
