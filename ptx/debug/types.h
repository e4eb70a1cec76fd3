// The types of a program's source, as its debug information gives them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ocelot::ptx::debug {

// An index in a TypeTable.
using TypeId = std::uint32_t;
inline constexpr TypeId kVoid = 0;

struct Member {
  std::string name;  // Empty for a base, and for an anonymous struct or union.
  TypeId type = kVoid;
  std::uint64_t offset = 0;  // In bytes. It is not checked against the size of the whole.
  // A bit field has a size, and starts this many bits (0 to 7) above the low bit of that byte.
  std::uint32_t bitOffset = 0, bitSize = 0;
  bool isBase = false;
};

struct Enumerator {
  std::string name;  // "Color::Red".
  std::int64_t value = 0;
};

struct DataType {
  // clang-format off
  enum class Kind : std::uint8_t {
    Void,
    Bool, Signed, Unsigned, SignedChar, UnsignedChar, Float,
    Pointer, Reference, RvalueReference,  // To `target`. They hold generic addresses.
    Array,                                // `count` of `target`; 0 if the number is not known.
    Struct, Union,                        // A class is a Struct.
    Enum,
    Typedef, Const, Volatile, Restrict,   // Of `target`.
    Function,                             // It returns `target`.
  };
  // clang-format on

  Kind kind = Kind::Void;
  std::string name;        // Demangled. Empty for what has none, such as a pointer.
  std::uint64_t size = 0;  // In bytes; also of arrays, typedefs and qualified types.
  TypeId target = kVoid;
  std::uint64_t count = 0;
  std::vector<Member> members;
  std::vector<Enumerator> enumerators;
  std::vector<TypeId> parameters;

  bool holdsAddress() const { return kind >= Kind::Pointer && kind <= Kind::RvalueReference; }
  bool isAlias() const { return kind >= Kind::Typedef && kind <= Kind::Restrict; }
};

// The first is void. Every cycle passes through both a member and a pointer or reference, and no
// other chain is longer than kDeepestType, so code may recurse over these.
using TypeTable = std::vector<DataType>;

// The type without its outer typedefs and qualifiers.
TypeId stripped(const TypeTable& types, TypeId type);
// As C++ writes it: "const float *", "int (*)[4]".
std::string spelling(const TypeTable& types, TypeId type);

}  // namespace ocelot::ptx::debug
