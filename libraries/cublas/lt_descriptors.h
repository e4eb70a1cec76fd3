// What cuBLASLt's opaque structures hold. A program may keep them on its stack, and copy them.
#pragma once

#include <cublasLt.h>

#include "libraries/cublas/checks.h"

namespace ocelot::libraries::blas {

struct Layout {
  Type type;
  Index rows, columns, ld;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  std::int32_t batchCount = 1;
  Index batchStride = 0, planeOffset = 0;
  cublasLtBatchMode_t batchMode = CUBLASLT_BATCH_MODE_STRIDED;
};

struct MatmulDescription {
  static constexpr std::int32_t kDefaultType = -1;

  cublasComputeType_t compute;
  Type scaleType;
  cublasLtPointerMode_t pointerMode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t opA = CUBLAS_OP_N, opB = CUBLAS_OP_N, opC = CUBLAS_OP_N;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_FULL;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  std::int32_t biasType = kDefaultType, auxType = kDefaultType;
  const void *bias = nullptr, *aux = nullptr;
  Index biasStride = 0, auxLd = 0, auxStride = 0, alphaStride = 0;
  const float *scaleA = nullptr, *scaleB = nullptr, *scaleC = nullptr, *scaleD = nullptr,
              *scaleAux = nullptr, *scaleOut = nullptr;
  const float *amaxD = nullptr, *amaxAux = nullptr;
  cublasLtMatmulMatrixScale_t modeA{}, modeB{}, modeC{}, modeD{}, modeAux{}, modeOut{};
  // These change nothing on a CPU.
  std::int32_t smCountTarget = 0, unlisted = 0;
  std::int8_t fastAccumulation = 0;
};

struct TransformDescription {
  Type scaleType;
  cublasLtPointerMode_t pointerMode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t opA = CUBLAS_OP_N, opB = CUBLAS_OP_N;
};

// There is one algorithm, so these two can only be read back.
struct Preference {
  std::uint32_t searchMode = CUBLASLT_SEARCH_BEST_FIT,
                reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::uint64_t workspaceBytes = 0, implementations = ~std::uint64_t{0};
  std::uint32_t alignmentA = 256, alignmentB = 256, alignmentC = 256, alignmentD = 256;
  float waves = 0;
};

struct Algorithm {
  std::int32_t id = 0, splits = 1;
  std::uint32_t tile = 0, reductionScheme = 0, swizzling = 0, customOption = 0, stages = 0;
  std::uint16_t innerShape = 0, clusterShape = 0;
};

template <class Contents, class Opaque>
Contents& contentsOf(const Opaque* opaque) {
  static_assert(sizeof(Contents) <= sizeof(Opaque));
  checkNotNull("a descriptor", opaque);
  return *reinterpret_cast<Contents*>(const_cast<Opaque*>(opaque));
}

// A matrix as it is stored: one that is stored by rows is its own transpose.
struct LaidOut {
  LaidOut(const char* name, const void* data, cublasLtMatrixLayout_t layout);

  // These are of the matrix that the layout means, once `op` is applied.
  Index rows(cublasOperation_t op = CUBLAS_OP_N) const;
  Index columns(cublasOperation_t op = CUBLAS_OP_N) const;
  // What to do to the stored one, to the same effect.
  cublasOperation_t storedOp(cublasOperation_t op = CUBLAS_OP_N) const;

  Matrix stored;
  bool byRows;
  Index batchCount;
};

}  // namespace ocelot::libraries::blas
