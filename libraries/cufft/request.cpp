#include "libraries/cufft/request.h"

#include <algorithm>
#include <bit>

#include "libraries/frame/entry.h"

namespace ocelot::libraries::cufft {
namespace {

// No count or distance of elements may reach this, so that no sum of bytes overflows.
constexpr std::uint64_t kTooMany = std::uint64_t{1} << 56;

std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  std::uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && result < kTooMany, CUFFT_INVALID_SIZE);
  return result;
}

Extents stridesOf(const Request::Side& side, std::size_t rank, const Extents& sizes) {
  require(!side.embedding.empty() && side.stride > 0 && side.distance > 0, CUFFT_INVALID_VALUE);
  Extents strides{static_cast<std::uint64_t>(side.distance), 0, 0,
                  static_cast<std::uint64_t>(side.stride)};
  for (std::size_t i = 1; i < rank; ++i) {
    require(side.embedding[rank - i] >= 0, CUFFT_INVALID_SIZE);
    strides[kLastAxis - i] = times(strides[kAxes - i], side.embedding[rank - i]);
  }
  for (std::size_t axis = 0; axis < kAxes; ++axis) times(strides[axis], sizes[axis] - 1);
  return strides;
}

Problem problemOf(const Request& request, Precision precision, Mapping mapping) {
  const Request::Sizes& sizes = request.sizes;
  require(!sizes.empty(), CUFFT_INVALID_VALUE);
  require(sizes[0] > 0 && request.batch > 0, CUFFT_INVALID_SIZE);
  // cuFFT takes a later size that is not positive for the end of the sizes.
  const auto end = std::ranges::find_if(sizes, [](long long size) { return size <= 0; });
  const auto rank = static_cast<std::size_t>(end - sizes.begin());
  require(end == sizes.end() || mapping == Mapping::ComplexToComplex, CUFFT_INTERNAL_ERROR,
          "a size is not positive");

  Problem problem{precision, mapping};
  problem.sizes[0] = request.batch;
  std::copy_backward(sizes.begin(), end, problem.sizes.end());
  times(times(problem.sizes[0], problem.sizes[1]), times(problem.sizes[2], problem.sizes[3]));
  if (!request.input.embedding.empty() || !request.output.embedding.empty()) {
    problem.inputStrides = stridesOf(request.input, rank, problem.sizes);
    problem.outputStrides = stridesOf(request.output, rank, problem.sizes);
  }
  if (problem.numberBytes() == 2) {
    const auto isPowerOfTwo = [](std::uint64_t size) { return std::has_single_bit(size); };
    require(std::all_of(sizes.begin(), end, isPowerOfTwo), CUFFT_NOT_SUPPORTED);
  }
  return problem;
}

struct Element {
  cudaDataType type;
  Precision precision;
  bool isComplex;
};

Element elementOf(cudaDataType type) {
  using enum Precision;
  constexpr Element kElements[] = {{CUDA_R_16F, Half, false},    {CUDA_C_16F, Half, true},
                                   {CUDA_R_16BF, BFloat, false}, {CUDA_C_16BF, BFloat, true},
                                   {CUDA_R_32F, Single, false},  {CUDA_C_32F, Single, true},
                                   {CUDA_R_64F, Double, false},  {CUDA_C_64F, Double, true}};
  const auto* found = std::ranges::find(kElements, type, &Element::type);
  require(found != std::end(kElements), CUFFT_INVALID_TYPE);
  return *found;
}

}  // namespace

Problem Request::checked(cufftType type) const {
  const bool isDouble = type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
  const Precision precision = isDouble ? Precision::Double : Precision::Single;
  switch (type) {
    case CUFFT_C2C:
    case CUFFT_Z2Z: return problemOf(*this, precision, Mapping::ComplexToComplex);
    case CUFFT_R2C:
    case CUFFT_D2Z: return problemOf(*this, precision, Mapping::RealToComplex);
    case CUFFT_C2R:
    case CUFFT_Z2D: return problemOf(*this, precision, Mapping::ComplexToReal);
  }
  fail(CUFFT_INVALID_TYPE);
}

Problem Request::checked(cudaDataType in, cudaDataType out, cudaDataType execution) const {
  const Element from = elementOf(in), to = elementOf(out);
  require(from.precision == to.precision && from.precision == elementOf(execution).precision &&
              (from.isComplex || to.isComplex),
          CUFFT_INVALID_TYPE);
  if (!from.isComplex) return problemOf(*this, from.precision, Mapping::RealToComplex);
  return problemOf(*this, from.precision,
                   to.isComplex ? Mapping::ComplexToComplex : Mapping::ComplexToReal);
}

}  // namespace ocelot::libraries::cufft
