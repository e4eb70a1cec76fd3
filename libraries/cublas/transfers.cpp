// Copies of vectors and matrices between the host and the device.
#include <algorithm>
#include <utility>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"

namespace ocelot::libraries::blas {
namespace {

constexpr cudaMemcpyKind kSet = cudaMemcpyHostToDevice, kGet = cudaMemcpyDeviceToHost;

// With no stream, it is the blocking form.
template <cudaMemcpyKind kKind, class... Stream>
void moveMatrix(Index rows, Index columns, Index size, const void* from, Index fromLd, void* to,
                Index toLd, Stream... stream) {
  checkAtLeast("rows", rows, 0);
  checkAtLeast("cols", columns, 0);
  checkAtLeast("elemSize", size, 1);
  checkAtLeast("the source's stride", fromLd, 1);
  checkAtLeast("the destination's stride", toLd, 1);
  if (rows == 0 || columns == 0) return;
  Index bytes = 0;
  require(!__builtin_mul_overflow(std::max({rows, fromLd, toLd}), columns, &bytes) &&
              !__builtin_mul_overflow(bytes, size, &bytes),
          CUBLAS_STATUS_MAPPING_ERROR, "no memory is that large");
  if (columns == 1 || (fromLd == rows && toLd == rows)) rows *= std::exchange(columns, 1);
  cudaError_t error = cudaSuccess;
  if constexpr (sizeof...(stream) == 0) {
    error = columns == 1
                ? cudaMemcpy(to, from, rows * size, kKind)
                : cudaMemcpy2D(to, toLd * size, from, fromLd * size, rows * size, columns, kKind);
  } else {
    error = columns == 1 ? cudaMemcpyAsync(to, from, rows * size, kKind, stream...)
                         : cudaMemcpy2DAsync(to, toLd * size, from, fromLd * size, rows * size,
                                             columns, kKind, stream...);
  }
  require(error == cudaSuccess, CUBLAS_STATUS_MAPPING_ERROR, cudaGetErrorString(error));
}

template <cudaMemcpyKind kKind, class... Stream>
void moveVector(Index count, Index size, const void* from, Index fromStep, void* to, Index toStep,
                Stream... stream) {
  require(count >= 0, CUBLAS_STATUS_MAPPING_ERROR, "n is negative");
  moveMatrix<kKind>(1, count, size, from, fromStep, to, toStep, stream...);
}

template <cudaMemcpyKind kKind>
struct Forms {
  static constexpr void (*kVector)(Index, Index, const void*, Index, void*,
                                   Index) = moveVector<kKind>;
  static constexpr void (*kMatrix)(Index, Index, Index, const void*, Index, void*,
                                   Index) = moveMatrix<kKind>;
  static constexpr void (*kVectorAsync)(Index, Index, const void*, Index, void*, Index,
                                        cudaStream_t) = moveVector<kKind>;
  static constexpr void (*kMatrixAsync)(Index, Index, Index, const void*, Index, void*, Index,
                                        cudaStream_t) = moveMatrix<kKind>;
};

}  // namespace

OCELOT_BOTH_WIDTHS(Forms<kSet>::kVector, 6, SetVector);
OCELOT_BOTH_WIDTHS(Forms<kGet>::kVector, 6, GetVector);
OCELOT_BOTH_WIDTHS(Forms<kSet>::kMatrix, 7, SetMatrix);
OCELOT_BOTH_WIDTHS(Forms<kGet>::kMatrix, 7, GetMatrix);
OCELOT_BOTH_WIDTHS(Forms<kSet>::kVectorAsync, 7, SetVectorAsync);
OCELOT_BOTH_WIDTHS(Forms<kGet>::kVectorAsync, 7, GetVectorAsync);
OCELOT_BOTH_WIDTHS(Forms<kSet>::kMatrixAsync, 8, SetMatrixAsync);
OCELOT_BOTH_WIDTHS(Forms<kGet>::kMatrixAsync, 8, GetMatrixAsync);

}  // namespace ocelot::libraries::blas
