#pragma once

#include "libraries/cublas/lt_descriptors.h"

namespace ocelot::libraries::blas {

// D = epilogue(alpha op(A) op(B) + beta C), for one item of a batch. It has been checked.
struct Matmul {
  MatmulDescription how;
  LaidOut a, b, c, d;
  Type biasType, auxType;

  Index m() const { return d.rows(); }
  Index n() const { return d.columns(); }
  Index k() const { return a.columns(how.opA); }
  bool has(std::uint32_t part) const { return (how.epilogue & part) != 0; }

  bool usesBias() const;

  // A factor that is a vector has an element for each row.
  void run(Operands& on, const Scalar& alpha, const Scalar& beta) const;
};

// The parts of an epilogue that have no name of their own.
inline constexpr std::uint32_t kUsesAux = CUBLASLT_EPILOGUE_RELU_AUX & ~CUBLASLT_EPILOGUE_RELU;
inline constexpr std::uint32_t kReluGradient = CUBLASLT_EPILOGUE_DRELU & ~kUsesAux;
inline constexpr std::uint32_t kGeluGradient = CUBLASLT_EPILOGUE_DGELU & ~kUsesAux;
inline constexpr std::uint32_t kBiasGradient =
    CUBLASLT_EPILOGUE_DRELU_BGRAD & ~CUBLASLT_EPILOGUE_DRELU;

inline bool Matmul::usesBias() const {
  return has(CUBLASLT_EPILOGUE_BIAS | kBiasGradient | CUBLASLT_EPILOGUE_BGRADA |
             CUBLASLT_EPILOGUE_BGRADB);
}

}  // namespace ocelot::libraries::blas
