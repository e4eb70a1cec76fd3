#pragma once

#include "libraries/cublas/operands.h"

namespace ocelot::libraries::blas {

// factor op(matrix). CUBLAS_OP_CONJG conjugates and does not transpose.
struct Term {
  Number factor;
  cublasOperation_t op;
  Matrix matrix;
};

// The operation that gives the transpose of what `op` does.
cublasOperation_t transposed(cublasOperation_t op);
// A term whose factor is 0 is not read.
void add(Operands& on, const Term& first, const Term& second, const Matrix& sum);

}  // namespace ocelot::libraries::blas
