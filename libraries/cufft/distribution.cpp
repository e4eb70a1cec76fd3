#include "libraries/cufft/distribution.h"

#include <algorithm>
#include <bit>

#include "libraries/frame/entry.h"

namespace ocelot::libraries::cufft {

Distribution::Distribution(const Problem& problem, std::size_t devices)
    : devices_(devices),
      isBatch_(problem.sizes[0] > 1),
      isLine_(product(problem.sizes) == problem.sizes[kLastAxis]),
      cellBytes_(2 * problem.numberBytes()) {
  if (problem.mapping != Mapping::ComplexToComplex || problem.inputStrides)
    failUnsupported("a real or strided transform on several devices");
  const Extents& sizes = problem.sizes;
  if (isBatch_) {
    rows_ = sizes[0];
  } else if (isLine_) {
    const std::uint64_t length = sizes[kLastAxis];
    rows_ = std::uint64_t{1} << std::countr_zero(length) / 2;
    columns_ = length / rows_;
    require(std::has_single_bit(length) && length >= 64 && rows_ % devices == 0,
            CUFFT_INVALID_SIZE);
  } else {
    const std::size_t outer = sizes[1] > 1 ? 1 : 2;
    rows_ = sizes[outer];
    columns_ = sizes[outer + 1];
    require(rows_ >= 32 && columns_ >= 32, CUFFT_INVALID_SIZE);
  }
  cellBytes_ *= product(sizes) / rows_ / columns_;
}

Distribution::Share Distribution::share(std::size_t device, int format) const {
  const bool byColumns = format == CUFFT_XT_FORMAT_INPLACE_SHUFFLED && !isBatch_;
  const std::uint64_t all = byColumns ? columns_ : rows_, pitch = columns_ * cellBytes_;
  const std::uint64_t first = all / devices_ * device + std::min(all % devices_, device);
  const std::uint64_t count = all / devices_ + (device < all % devices_ ? 1 : 0);
  if (byColumns) return {first * cellBytes_, count * cellBytes_, rows_, pitch};
  return {first * pitch, pitch, count, pitch};
}

// Each device has one string, whose substrings are its parts of the rows.
cufftXt1dFactors Distribution::factors() const {
  const auto rows = static_cast<long long>(rows_), columns = static_cast<long long>(columns_);
  const auto strings = static_cast<long long>(devices_);
  const long long string = rows * columns / strings, substring = columns / strings;
  const auto shift = [](long long n) { return std::countr_zero(static_cast<std::uint64_t>(n)); };
  return {rows * columns, strings,          string,         substring,   columns,
          rows,           string - 1,       substring - 1,  columns - 1, rows - 1,
          shift(string),  shift(substring), shift(columns), shift(rows)};
}

}  // namespace ocelot::libraries::cufft
