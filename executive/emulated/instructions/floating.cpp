// The f32 and f64 arithmetic that rounds. The host's floating-point mode does the rounding and the
// flushing, so one function serves all of an instruction's forms.
#include "executive/semantics/floating.h"

#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/convert.h"

namespace ocelot::emulated {
namespace {

using enum Type;

bool isSingleOrDouble(const Lowerer& in) { return in.nextType() == F32 || in.nextType() == F64; }

bool isExactDivision(const Lowerer& in) { return isSingleOrDouble(in) && !isApproximate(in); }

// Old PTX has no rounding modifier on the instructions that now need one.
Type takeTypeAndMode(Lowerer& in) {
  const Type type = in.takeType({F32, F64});
  in.setFloatMode({in.takeRounding().value_or(Rounding::Nearest), takeFlush(in, type)});
  return type;
}

void setSaturableResult(Lowerer& in, Type type, Value value) {
  setResult(in, type, type == F32 && in.take("sat") ? saturated(in, type, value) : value);
}

void lowerBinary(Lowerer& in) {
  const Type type = takeTypeAndMode(in);
  const Value a = in.source(1, type), b = in.source(2, type);
  setSaturableResult(in, type, withFloat(type, [&]<class T>(T) {
                       switch (in.opcode()) {
                         case Opcode::Add: return computedHot<semantics::addFloats<T>>(in, a, b);
                         case Opcode::Sub:
                           return computedHot<semantics::subtractFloats<T>>(in, a, b);
                         default: return computedHot<semantics::multiplyFloats<T>>(in, a, b);
                       }
                     }));
}

void lowerFma(Lowerer& in) {
  const Type type = takeTypeAndMode(in);
  const Value a = in.source(1, type), b = in.source(2, type), c = in.source(3, type);
  setSaturableResult(in, type, withFloat(type, [&]<class T>(T) {
                       return computedHot<semantics::fmaFloats<T>>(in, a, b, c);
                     }));
}

Value quotient(Lowerer& in, Type type, Value a, Value b) {
  return withFloat(type,
                   [&]<class T>(T) { return computed<semantics::divideFloats<T>>(in, a, b); });
}

void lowerDiv(Lowerer& in) {
  const Type type = takeTypeAndMode(in);
  setResult(in, type, quotient(in, type, in.source(1, type), in.source(2, type)));
}

void lowerRcp(Lowerer& in) {
  const Type type = takeTypeAndMode(in);
  if (type == F64) in.take("ftz");  // It changes nothing on the hardware.
  const Value one = constantIn(in, type, semantics::formatOf(type).one());
  setResult(in, type, quotient(in, type, one, in.source(1, type)));
}

void lowerSqrt(Lowerer& in) {
  const Type type = takeTypeAndMode(in);
  const Value a = in.source(1, type);
  setResult(in, type,
            withFloat(type, [&]<class T>(T) { return computed<semantics::squareRoot<T>>(in, a); }));
}

}  // namespace

Value saturated(Lowerer& in, Type type, Value a) {
  return withFloat(type, [&]<class T>(T) { return computed<semantics::saturateFloat<T>>(in, a); });
}

void registerFloating(Registry& registry) {
  registry.add({Opcode::Add, Opcode::Sub, Opcode::Mul}, lowerBinary, isSingleOrDouble);
  registry.add({Opcode::Fma, Opcode::Mad}, lowerFma, isSingleOrDouble);
  registry.add(Opcode::Div, lowerDiv, isExactDivision);
  registry.add(Opcode::Rcp, lowerRcp);
  registry.add(Opcode::Sqrt, lowerSqrt);
}

}  // namespace ocelot::emulated
