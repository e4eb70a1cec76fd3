// The types of elements, which are known only at run time.
#pragma once

#include <library_types.h>

#include <complex>
#include <cstdint>

namespace ocelot::libraries::blas {

using Index = std::int64_t;
using Type = cudaDataType;
// It holds any element exactly.
using Number = std::complex<double>;

// 0 for a type that no routine takes.
Index sizeOf(Type type);
bool isComplex(Type type);
Type realOf(Type type);
// The one of S, D, C and Z in which such elements are computed.
Type computedAs(Type type);

// Both types are real, or both are complex. The steps count elements.
void convert(const void* from, Type fromType, Index fromStep, void* to, Type toType, Index toStep,
             Index count);
Number loadNumber(const void* from, Type type);
void storeNumber(void* to, Type type, Number value);

// Calls visit(T{}), for a type that is computed as itself.
template <class Visit>
decltype(auto) dispatch(Type type, const Visit& visit) {
  switch (type) {
    case CUDA_R_32F: return visit(float{});
    case CUDA_R_64F: return visit(double{});
    case CUDA_C_32F: return visit(std::complex<float>{});
    default: return visit(std::complex<double>{});
  }
}

template <class T>
inline constexpr bool kIsReal = std::is_floating_point_v<T>;

template <class T>
T numberAs(Number value) {
  if constexpr (kIsReal<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

template <class T>
T conjugate(T value) {
  if constexpr (kIsReal<T>) {
    return value;
  } else {
    return std::conj(value);
  }
}

// BLAS's cheap measure of size.
template <class T>
auto magnitude(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

}  // namespace ocelot::libraries::blas
