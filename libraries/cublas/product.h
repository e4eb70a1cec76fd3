// What the general products of cuBLAS and cuBLASLt share.
#pragma once

#include "libraries/cublas/operands.h"

namespace ocelot::libraries::blas {

// The type of alpha and beta, or nothing if cublasGemmEx does not take these types.
std::optional<Type> scaleTypeOf(cublasComputeType_t compute, Type a, Type b, Type c);
// Whether such a product reads its factors as TF32.
bool usesTf32(cublasComputeType_t compute, Type factors);

}  // namespace ocelot::libraries::blas
