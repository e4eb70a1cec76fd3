// What an expression gives: bytes of some type, and perhaps the place where they live.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ocelot/trace/stepping.h"
#include "trace/debugger/types.h"

namespace ocelot::debugger {

using Bytes = std::vector<std::uint8_t>;

struct Home {
  enum class Kind : std::uint8_t { None, Memory, Register };

  Kind kind = Kind::None;
  HeldLaunch* launch = nullptr;  // Also what a pointer's target is read through.
  ThreadId thread;
  Address address = 0;  // In a register, the offset.
  unsigned call = 0;
  std::uint32_t index = 0;
  std::uint32_t bitOffset = 0, bitSize = 0;  // Of a bit field.
};

// Functions that cannot do what they say throw Error, with a sentence for the user.
struct Value {
  static constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 24;

  Type type;
  Home home;
  bool available = true;
  std::optional<Bytes> held;  // Memory is read only when it is needed.

  static Value unavailable(Type type) { return {.type = type, .available = false}; }
  static Value ofBytes(Type type, Bytes bytes);
  static Value ofBits(Type type, std::uint64_t bits);
  static Value ofInt(int number) { return ofBits(integerType(4, true), number); }
  static Value ofReal(Type type, double number);
  static Value at(Type type, Address address, HeldLaunch* launch, const ThreadId& thread);

  bool isInMemory() const { return home.kind == Home::Kind::Memory && home.bitSize == 0; }
  Bytes read() const;
  // Of an integer, which is extended as its type says, or of a pointer.
  std::uint64_t bits() const;
  double real() const;  // Of any number.

  Value part(Type partType, std::uint64_t offset) const;
  Value element(std::uint64_t index) const;  // Of an array.
  Value member(const Member& member) const;
  // Also in bases, and in structs and unions with no name.
  std::optional<Value> findMember(std::string_view name) const;
  Value pointee() const;  // Of a pointer or a reference.
};

}  // namespace ocelot::debugger
