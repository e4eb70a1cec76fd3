#include "libraries/cublas/checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace ocelot::libraries::blas {
namespace {

// OpenBLAS counts in 32 bits.
void checkFits(std::string_view name, Index value) {
  if (value > std::numeric_limits<std::int32_t>::max())
    failUnsupported(fmt::format("{} of 2^31 or more", name));
}

}  // namespace

void failArgument(std::string_view name, Index value, std::string_view rule) {
  fail(CUBLAS_STATUS_INVALID_VALUE, fmt::format("{} is {}, but must {}", name, value, rule));
}

void checkAtLeast(const char* name, Index value, Index least) {
  if (value < least) failArgument(name, value, fmt::format("be at least {}", least));
}

void checkRange(const char* name, Index value, Index least, Index most) {
  checkAtLeast(name, value, least);
  if (value > most) failArgument(name, value, fmt::format("be at most {}", most));
}

void checkNotNull(const char* name, const void* pointer) {
  if (pointer == nullptr) fail(CUBLAS_STATUS_INVALID_VALUE, fmt::format("{} is null", name));
}

void checkSize(const char* name, Index value) {
  if (value < 0) failArgument(name, value, "not be negative");
  checkFits(name, value);
}

void check(const Matrix& matrix) {
  if (matrix.isVector) {
    if (matrix.ld == 0) failArgument(fmt::format("the increment of {}", matrix.name), 0, "not be");
    return;
  }
  const Index least = std::max<Index>(matrix.storedRows(), 1);
  if (matrix.ld < least) {
    failArgument(fmt::format("the leading dimension of {}", matrix.name), matrix.ld,
                 fmt::format("be at least {}", least));
  }
  checkFits("a leading dimension", matrix.ld);
}

void check(cublasOperation_t op) { checkRange("the operation", op, CUBLAS_OP_N, CUBLAS_OP_C); }

void check(cublasFillMode_t part) {
  checkRange("the fill mode", part, CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER);
}

void check(cublasDiagType_t diagonal) {
  checkRange("the type of diagonal", diagonal, CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT);
}

void check(cublasSideMode_t side) {
  checkRange("the side", side, CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT);
}

}  // namespace ocelot::libraries::blas
