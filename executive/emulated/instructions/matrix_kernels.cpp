#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/instructions/matrix_forms.h"
#include "executive/matrix/exact_products.h"
#include "executive/matrix/float_products.h"

namespace ocelot::emulated {

Multiply multiplierFor(Type factor) {
  if (factor == Type::B1) return forThisCpu<matrix::multiplyBits>();
  if (factor == Type::F64) return forThisCpu<matrix::multiplyDoubles>();
  return ptx::isFloat(factor) ? forThisCpu<matrix::multiplyBlocks<matrix::FloatArithmetic>>()
                              : forThisCpu<matrix::multiplyBlocks<matrix::IntegerArithmetic>>();
}

}  // namespace ocelot::emulated
