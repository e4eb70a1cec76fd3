#include "libraries/cublas/types.h"

#include <cuda_fp8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace ocelot::libraries::blas {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;

// On the host, the toolkit converts its small floats many times slower than this is read.
template <class T>
const float* valuesOf() {
  static const float* const values = [] {
    static std::array<float, 1 << 8 * sizeof(T)> all;
    for (std::size_t bits = 0; bits < all.size(); ++bits) {
      T value;
      std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
      all[bits] = static_cast<float>(value);
    }
    return all.data();
  }();
  return values;
}

template <class T>
void widen(const char* from, Index step, double* to, Index count) {
  if constexpr (std::is_arithmetic_v<T>) {
    for (Index i = 0; i < count; ++i)
      to[i] = static_cast<double>(*reinterpret_cast<const T*>(from + i * step));
  } else {
    const float* const values = valuesOf<T>();
    for (Index i = 0; i < count; ++i)
      to[i] = values[*reinterpret_cast<const BitsOf<T>*>(from + i * step)];
  }
}

// As on a GPU, 8-bit results saturate and wider sums of integers wrap around.
template <class T>
T narrowed(double value) {
  if constexpr (std::is_integral_v<T>) {
    constexpr double kLimit = sizeof(T) == 1 ? 128 : 0x1p62;
    return static_cast<T>(std::isnan(value) ? 0
                                            : std::llrint(std::clamp(value, -kLimit, kLimit - 1)));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    return T(static_cast<float>(value));
  }
}

// How one real part is stored. The steps count bytes.
struct Format {
  Type real, complex;
  Index size;
  void (*widen)(const char* from, Index step, double* to, Index count);
  void (*narrow)(const double* from, char* to, Index step, Index count);
};

template <class T>
constexpr Format formatOf(Type real, Type complex) {
  return {real, complex, sizeof(T), widen<T>,
          [](const double* from, char* to, Index step, Index count) {
            for (Index i = 0; i < count; ++i)
              *reinterpret_cast<T*>(to + i * step) = narrowed<T>(from[i]);
          }};
}

constexpr Format kFormats[] = {formatOf<float>(CUDA_R_32F, CUDA_C_32F),
                               formatOf<double>(CUDA_R_64F, CUDA_C_64F),
                               formatOf<__half>(CUDA_R_16F, CUDA_C_16F),
                               formatOf<__nv_bfloat16>(CUDA_R_16BF, CUDA_C_16BF),
                               formatOf<std::int8_t>(CUDA_R_8I, CUDA_C_8I),
                               formatOf<std::int32_t>(CUDA_R_32I, CUDA_C_32I),
                               formatOf<std::int64_t>(CUDA_R_64I, CUDA_C_64I),
                               formatOf<__nv_fp8_e4m3>(CUDA_R_8F_E4M3, CUDA_R_8F_E4M3),
                               formatOf<__nv_fp8_e5m2>(CUDA_R_8F_E5M2, CUDA_R_8F_E5M2)};

const Format& find(Type type) {
  static constexpr Format kUnknown{CUDA_R_4I, CUDA_R_4I};
  for (const Format& format : kFormats) {
    if (format.real == type || format.complex == type) return format;
  }
  return kUnknown;
}

}  // namespace

Type realOf(Type type) { return find(type).real; }
bool isComplex(Type type) { return realOf(type) != type; }
Index sizeOf(Type type) { return find(type).size * (isComplex(type) ? 2 : 1); }

Type computedAs(Type type) {
  if (type == CUDA_R_64F || type == CUDA_C_64F) return type;
  if (type == CUDA_R_32I) return CUDA_R_64F;  // In which sums of products of bytes are exact.
  return isComplex(type) ? CUDA_C_32F : CUDA_R_32F;
}

void convert(const void* from, Type fromType, Index fromStep, void* to, Type toType, Index toStep,
             Index count) {
  const auto* const source = static_cast<const char*>(from);
  auto* const target = static_cast<char*>(to);
  const Index size = sizeOf(fromType);
  if (fromType == toType && fromStep == 1 && toStep == 1) {
    std::memmove(target, source, count * size);
    return;
  }
  fromStep *= size;
  toStep *= sizeOf(toType);
  if (fromType == toType) {
    for (Index i = 0; i < count; ++i)
      std::memmove(target + i * toStep, source + i * fromStep, size);
    return;
  }
  const Format &reader = find(fromType), &writer = find(toType);
  std::array<double, 256> values;
  for (Index done = 0; done < count; done += std::ssize(values)) {
    const Index some = std::min(count - done, std::ssize(values));
    for (Index part = 0; part < size / reader.size; ++part) {
      reader.widen(source + done * fromStep + part * reader.size, fromStep, values.data(), some);
      writer.narrow(values.data(), target + done * toStep + part * writer.size, toStep, some);
    }
  }
}

Number loadNumber(const void* from, Type type) {
  const Format& format = find(type);
  std::array<double, 2> parts{};
  format.widen(static_cast<const char*>(from), format.size, parts.data(), isComplex(type) ? 2 : 1);
  return {parts[0], parts[1]};
}

void storeNumber(void* to, Type type, Number value) {
  const Format& format = find(type);
  const std::array parts{value.real(), value.imag()};
  format.narrow(parts.data(), static_cast<char*>(to), format.size, isComplex(type) ? 2 : 1);
}

}  // namespace ocelot::libraries::blas
