#include "trace/debugger/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/diagnostics.h"

namespace ocelot::debugger {
namespace {

std::uint64_t extended(std::uint64_t bits, std::uint64_t width, bool isSigned) {
  if (width == 0 || width >= 64) return bits;
  const std::uint64_t high = bits << (64 - width);
  return isSigned ? static_cast<std::int64_t>(high) >> (64 - width) : high >> (64 - width);
}

std::uint64_t lowBits(const Bytes& bytes) {
  std::uint64_t bits = 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof bits),
              reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

}  // namespace

Value Value::ofBytes(Type type, Bytes bytes) {
  bytes.resize(std::min(type.size(), kMostBytes));
  return {.type = type, .held = std::move(bytes)};
}

Value Value::ofBits(Type type, std::uint64_t bits) {
  const auto* const first = reinterpret_cast<const std::uint8_t*>(&bits);
  return ofBytes(type, {first, first + sizeof bits});
}

Value Value::ofReal(Type type, double number) {
  return ofBits(type, type.size() == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(number))
                                       : std::bit_cast<std::uint64_t>(number));
}

Value Value::at(Type type, Address address, HeldLaunch* launch, const ThreadId& thread) {
  return {type, {Home::Kind::Memory, launch, thread, address}};
}

Bytes Value::read() const {
  if (!available) throw Error("The value has been optimized out, or is not set yet.");
  if (held) return *held;
  if (type.size() > kMostBytes) throw Error("The value is too large to read at once.");
  Bytes bytes(type.size());
  if (home.launch == nullptr ||
      !home.launch->read(home.thread, home.address, std::as_writable_bytes(std::span(bytes)))) {
    throw Error(fmt::format("Cannot access memory at address {:#x}", home.address));
  }
  return bytes;
}

std::uint64_t Value::bits() const {
  return extended(lowBits(read()), 8 * type.size(), type.isSigned());
}

double Value::real() const {
  const std::uint64_t raw = bits();
  if (type.kind() == TypeKind::Float) {
    return type.size() == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(raw))
                            : std::bit_cast<double>(raw);
  }
  return type.isSigned() ? static_cast<double>(static_cast<std::int64_t>(raw))
                         : static_cast<double>(raw);
}

Value Value::part(Type partType, std::uint64_t offset) const {
  Value result{partType, home, available};
  result.home.address += offset;
  if (!held) return result;
  if (offset <= held->size() && partType.size() <= held->size() - offset) {
    result.held.emplace(held->data() + offset, held->data() + offset + partType.size());
  } else if (home.kind != Home::Kind::Memory) {
    throw Error("That lies outside the value, which is not in memory.");
  }
  return result;
}

Value Value::element(std::uint64_t index) const {
  return part(type.target(), index * type.target().size());
}

Value Value::member(const Member& member) const {
  const Type memberType = type.related(member.type);
  if (member.bitSize == 0 || !available) return part(memberType, member.offset);
  const Value span =
      part(integerType(1, false).array((member.bitOffset + member.bitSize + 7) / 8), member.offset);
  Value field = ofBits(memberType, extended(lowBits(span.read()) >> member.bitOffset,
                                            member.bitSize, memberType.isSigned()));
  field.home = span.home;
  field.home.bitOffset = member.bitOffset;
  field.home.bitSize = member.bitSize;
  return field;
}

std::optional<Value> Value::findMember(std::string_view name) const {
  const std::vector<Member>& members = type.info().members;
  if (const auto own = std::ranges::find(members, name, &Member::name); own != members.end())
    return member(*own);
  for (const Member& inner : members) {
    if (!inner.name.empty() || inner.bitSize != 0) continue;
    if (std::optional<Value> found = member(inner).findMember(name)) return found;
  }
  return std::nullopt;
}

Value Value::pointee() const { return at(type.target(), bits(), home.launch, home.thread); }

}  // namespace ocelot::debugger
