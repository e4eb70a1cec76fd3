#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/instructions/matrix_forms.h"
#include "executive/matrix/exact_products.h"
#include "executive/matrix/float_products.h"

namespace ocelot::emulated {
namespace {

// mma.m16n8k16 into f32 is so common, and so short, that it pays to know its shape when compiling.
template <Type Factor>
constexpr matrix::Product kCommon{Type::F32, Factor, Factor, Type::F32, 2, 1, 2};

template <Type Factor>
void multiplyCommon(const matrix::Product&, const matrix::Operands& operands) {
  matrix::multiplyBlocks<matrix::FloatArithmetic>(kCommon<Factor>, operands);
}

}  // namespace

Multiply multiplierFor(const matrix::Product& product) {
  if (product == kCommon<Type::F16>) return forThisCpu<multiplyCommon<Type::F16>>();
  if (product == kCommon<Type::BF16>) return forThisCpu<multiplyCommon<Type::BF16>>();
  const Type factor = product.a;
  if (factor == Type::B1) return forThisCpu<matrix::multiplyBits>();
  if (factor == Type::F64) return forThisCpu<matrix::multiplyDoubles>();
  return ptx::isFloat(factor) ? forThisCpu<matrix::multiplyBlocks<matrix::FloatArithmetic>>()
                              : forThisCpu<matrix::multiplyBlocks<matrix::IntegerArithmetic>>();
}

}  // namespace ocelot::emulated
