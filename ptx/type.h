#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ocelot::ptx {

// clang-format off
enum class Type : std::uint8_t {
  Pred,
  B1, B8, B16, B32, B64, B128,
  U2, U4, U8, U16, U32, U64, U16x2,
  S2, S4, S8, S16, S32, S64, S16x2,
  F16, F16x2, BF16, BF16x2, TF32, F32, F64, E4M3, E5M2, E4M3x2, E5M2x2,
  TexRef, SamplerRef, SurfRef,
};
// clang-format on

enum class Space : std::uint8_t { Reg, Global, Shared, Local, Const, Param, Tex };

struct TypeTraits {
  enum class Class : std::uint8_t { Predicate, Bits, Unsigned, Signed, Float, Opaque };
  std::string_view name;  // Without the dot.
  Class kind;
  unsigned bits;      // Of all elements together.
  unsigned elements;  // 2 for the packed types.
};

const TypeTraits& traitsOf(Type type);
std::optional<Type> typeNamed(std::string_view name);

inline std::string_view nameOf(Type type) { return traitsOf(type).name; }
inline unsigned bitsOf(Type type) { return traitsOf(type).bits; }
inline unsigned bytesOf(Type type) { return (bitsOf(type) + 7) / 8; }
inline bool isSigned(Type type) { return traitsOf(type).kind == TypeTraits::Class::Signed; }
inline bool isFloat(Type type) { return traitsOf(type).kind == TypeTraits::Class::Float; }

std::string_view nameOf(Space space);

}  // namespace ocelot::ptx
