// Checks of arguments. Each fails with the status of NVIDIA's library, and names the argument.
#pragma once

#include <initializer_list>

#include "libraries/cublas/operands.h"

namespace ocelot::libraries::blas {

[[noreturn]] void failArgument(std::string_view name, Index value, std::string_view rule);

void checkAtLeast(const char* name, Index value, Index least);
void checkRange(const char* name, Index value, Index least, Index most);
void checkNotNull(const char* name, const void* pointer);
// A number of rows, columns or diagonals.
void checkSize(const char* name, Index value);
// Its leading dimension, or a vector's step. Its sizes have been checked.
void check(const Matrix& matrix);
void check(cublasOperation_t op);
void check(cublasFillMode_t part);
void check(cublasDiagType_t diagonal);
void check(cublasSideMode_t side);

template <class... Arguments>
void checkAll(const Arguments&... arguments) {
  (check(arguments), ...);
}

template <class T>
bool isOneOf(T value, std::initializer_list<T> choices) {
  for (const T choice : choices) {
    if (value == choice) return true;
  }
  return false;
}

inline void requireTypes(bool supported) {
  if (!supported) failUnsupported("this combination of types");
}

}  // namespace ocelot::libraries::blas
