// Integer arithmetic on one lane, in 32 or 64 bits. Where the sign makes no difference, T is
// unsigned. No function traps, whatever its operands.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace ocelot::semantics {

template <class T>
inline constexpr std::uint32_t kBitsIn = 8 * sizeof(T);

template <class T>
using Unsigned = std::make_unsigned_t<T>;

// Twice as wide as T.
template <class T>
using Wide = std::conditional_t<std::is_signed_v<T>,
                                std::conditional_t<sizeof(T) == 4, std::int64_t, __int128_t>,
                                std::conditional_t<sizeof(T) == 4, std::uint64_t, __uint128_t>>;

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

template <class T>
T add(T a, T b) {
  return a + b;
}

template <class T>
T subtract(T a, T b) {
  return a - b;
}

template <class T>
T multiply(T a, T b) {
  return a * b;
}

template <class T>
T multiplyAdd(T a, T b, T c) {
  return a * b + c;
}

template <class T>
Wide<T> multiplyWide(T a, T b) {
  return Wide<T>{a} * b;
}

template <class T>
T multiplyHigh(T a, T b) {
  return static_cast<T>(multiplyWide(a, b) >> kBitsIn<T>);
}

// Division by zero gives all ones.
template <class T>
T divide(T a, T b) {
  const bool isNegation = std::is_signed_v<T> && b == T(-1);  // It may overflow.
  const T divisor = ((b == 0) | isNegation) ? 1 : b;
  // The quotient of two words is exact enough in doubles, whose division vectorises.
  using Real = std::conditional_t<sizeof(T) == 4, double, T>;
  const auto quotient = static_cast<Unsigned<T>>(static_cast<T>(Real(a) / Real(divisor)));
  return b == 0 ? T(-1) : static_cast<T>(isNegation ? -quotient : quotient);
}

template <class T>
T remainder(T a, T b) {
  const Unsigned<T> rest = Unsigned<T>(a) - Unsigned<T>(divide(a, b)) * Unsigned<T>(b);
  return b == 0 ? T(-1) : static_cast<T>(rest);
}

template <class T>
T minimum(T a, T b) {
  return b < a ? b : a;
}

template <class T>
T maximum(T a, T b) {
  return a < b ? b : a;
}

template <class T>
Unsigned<T> absolute(T a) {
  return a < 0 ? -Unsigned<T>(a) : Unsigned<T>(a);
}

// Clamps to the range of an integer of fewer than 64 bits.
constexpr std::int64_t saturate(std::int64_t value, unsigned bits, bool isSigned) {
  const std::int64_t limit = std::int64_t{1} << (bits - isSigned);
  return std::clamp<std::int64_t>(value, isSigned ? -limit : 0, limit - 1);
}

// Element `index` of a word that is cut into elements of `bits`.
constexpr std::int64_t elementOf(std::uint64_t word, unsigned index, unsigned bits, bool isSigned) {
  const std::uint64_t top = word << (64 - (index + 1) * bits);
  if (isSigned) return static_cast<std::int64_t>(top) >> (64 - bits);
  return static_cast<std::int64_t>(top >> (64 - bits));
}

template <class T>
T addWithCarry(T a, T b, std::uint32_t carry) {
  return a + b + carry;
}

template <class T>
std::uint32_t carryOf(T a, T b, std::uint32_t carry) {
  const T sum = addWithCarry(a, b, carry);
  return static_cast<std::uint32_t>(((a & b) | ((a | b) & ~sum)) >> (kBitsIn<T> - 1));
}

// c plus the products of the elements of a, which are `Bits` wide, and the lowest bytes of b.
template <unsigned Bits, class A, class B>
std::uint32_t dotProduct(A a, B b, std::uint32_t c) {
  for (unsigned i = 0; i < 32 / Bits; ++i) {
    const A left = static_cast<A>(Unsigned<A>(a) << (32 - (i + 1) * Bits)) >> (32 - Bits);
    const B right = static_cast<B>(Unsigned<B>(b) << (24 - 8 * i)) >> 24;
    c += static_cast<std::uint32_t>(left) * static_cast<std::uint32_t>(right);
  }
  return c;
}

}  // namespace ocelot::semantics
