// The types in which memory is compared and shown.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot::checkpoint {

struct ElementType {
  enum class Kind : std::uint8_t { Bits, Unsigned, Signed, Float };

  std::string_view name;  // As in PTX: "f32".
  Kind kind;
  unsigned bytes;
  unsigned fractionBits = 0;

  double valueOf(std::uint64_t bits) const;  // For a Float.
  bool isNormalOrZero(std::uint64_t bits) const;
  std::string show(std::uint64_t bits) const;
};

// Null if there is none.
const ElementType* elementTypeNamed(std::string_view name);
std::vector<std::string> elementTypeNames();

// What each parameter points to, going by the kernel's mangled name; null where that is unknown.
std::vector<const ElementType*> pointeeTypes(std::string_view kernel);
// The floating-point type that the kernel most likely stores, or else b32.
const ElementType& guessElementType(std::string_view ptx, std::string_view kernel);

}  // namespace ocelot::checkpoint
