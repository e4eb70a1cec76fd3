#include "ptx/type.h"

#include <array>

namespace ocelot::ptx {
namespace {

using enum TypeTraits::Class;

// In the order of the enumeration.
constexpr auto kTypes = std::to_array<TypeTraits>({
    {"pred", Predicate, 1, 1},     {"b1", Bits, 1, 1},         {"b8", Bits, 8, 1},
    {"b16", Bits, 16, 1},          {"b32", Bits, 32, 1},       {"b64", Bits, 64, 1},
    {"b128", Bits, 128, 1},        {"u2", Unsigned, 2, 1},     {"u4", Unsigned, 4, 1},
    {"u8", Unsigned, 8, 1},        {"u16", Unsigned, 16, 1},   {"u32", Unsigned, 32, 1},
    {"u64", Unsigned, 64, 1},      {"u16x2", Unsigned, 32, 2}, {"s2", Signed, 2, 1},
    {"s4", Signed, 4, 1},          {"s8", Signed, 8, 1},       {"s16", Signed, 16, 1},
    {"s32", Signed, 32, 1},        {"s64", Signed, 64, 1},     {"s16x2", Signed, 32, 2},
    {"f16", Float, 16, 1},         {"f16x2", Float, 32, 2},    {"bf16", Float, 16, 1},
    {"bf16x2", Float, 32, 2},      {"tf32", Float, 32, 1},     {"f32", Float, 32, 1},
    {"f64", Float, 64, 1},         {"e4m3", Float, 8, 1},      {"e5m2", Float, 8, 1},
    {"e4m3x2", Float, 16, 2},      {"e5m2x2", Float, 16, 2},   {"texref", Opaque, 64, 1},
    {"samplerref", Opaque, 64, 1}, {"surfref", Opaque, 64, 1},
});
static_assert(kTypes.size() == static_cast<std::size_t>(Type::SurfRef) + 1);

}  // namespace

const TypeTraits& traitsOf(Type type) { return kTypes[static_cast<std::size_t>(type)]; }

std::optional<Type> typeNamed(std::string_view name) {
  for (std::size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::string_view nameOf(Space space) {
  constexpr std::array kNames{"reg", "global", "shared", "local", "const", "param", "tex"};
  return kNames[static_cast<std::size_t>(space)];
}

}  // namespace ocelot::ptx
