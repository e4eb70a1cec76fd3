#include "trace/checkpoint/elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/kernel_names.h"
#include "support/text.h"

namespace ocelot::checkpoint {
namespace {

using enum ElementType::Kind;

constexpr ElementType kTypes[] = {
    {"f16", Float, 2, 10}, {"bf16", Float, 2, 7}, {"f32", Float, 4, 23}, {"f64", Float, 8, 52},
    {"s8", Signed, 1},     {"s16", Signed, 2},    {"s32", Signed, 4},    {"s64", Signed, 8},
    {"u8", Unsigned, 1},   {"u16", Unsigned, 2},  {"u32", Unsigned, 4},  {"u64", Unsigned, 8},
    {"b8", Bits, 1},       {"b32", Bits, 4},      {"b64", Bits, 8}};

// As the demangler spells them, without a vector's length.
constexpr std::pair<std::string_view, std::string_view> kCppTypes[] = {
    {"float", "f32"},         {"double", "f64"},       {"__half", "f16"},
    {"__nv_bfloat", "bf16"},  {"char", "s8"},          {"signed char", "s8"},
    {"short", "s16"},         {"int", "s32"},          {"long", "s64"},
    {"long long", "s64"},     {"longlong", "s64"},     {"bool", "u8"},
    {"unsigned char", "u8"},  {"uchar", "u8"},         {"unsigned short", "u16"},
    {"ushort", "u16"},        {"unsigned int", "u32"}, {"uint", "u32"},
    {"unsigned long", "u64"}, {"ulong", "u64"},        {"unsigned long long", "u64"},
    {"ulonglong", "u64"}};

const ElementType* pointeeOf(std::string_view parameter) {
  std::string type(parameter);
  for (const std::string_view word : {" const", " volatile", " restrict", " __restrict"}) {
    type = replaced(type, word, "");
  }
  if (!type.ends_with('*')) return nullptr;
  type.pop_back();
  if (type.ends_with('*')) return elementTypeNamed("b64");
  type.erase(type.find_last_not_of("0123456789") + 1);
  const auto known =
      std::ranges::find(kCppTypes, trimmed(type), [](auto& row) { return row.first; });
  return known != std::end(kCppTypes) ? elementTypeNamed(known->second) : nullptr;
}

std::uint64_t largestExponent(const ElementType& type) {
  return (std::uint64_t{1} << (type.bytes * 8 - 1 - type.fractionBits)) - 1;
}

}  // namespace

double ElementType::valueOf(std::uint64_t bits) const {
  const std::uint64_t one = std::uint64_t{1} << fractionBits, top = largestExponent(*this);
  const std::uint64_t fraction = bits & (one - 1), exponent = bits >> fractionBits & top;
  const double sign = (bits >> (bytes * 8 - 1) & 1) != 0 ? -1 : 1;
  using Limits = std::numeric_limits<double>;
  if (exponent == top) return fraction == 0 ? sign * Limits::infinity() : Limits::quiet_NaN();
  const auto scale =
      static_cast<int>(std::max<std::uint64_t>(exponent, 1) - top / 2 - fractionBits);
  return sign * std::ldexp(static_cast<double>(fraction | (exponent != 0 ? one : 0)), scale);
}

bool ElementType::isNormalOrZero(std::uint64_t bits) const {
  const std::uint64_t exponent = bits >> fractionBits & largestExponent(*this);
  return exponent == 0 ? valueOf(bits) == 0 : exponent != largestExponent(*this);
}

std::string ElementType::show(std::uint64_t bits) const {
  const unsigned spare = 64 - bytes * 8;
  const std::string hexadecimal = fmt::format("0x{:0{}x}", bits, bytes * 2);
  switch (kind) {
    case Bits: return hexadecimal;
    case Unsigned: return fmt::format("{}", bits);
    case Signed: return fmt::format("{}", static_cast<std::int64_t>(bits << spare) >> spare);
    case Float: break;
  }
  const double value = valueOf(bits);
  return bytes == 8 ? fmt::format("{} ({})", value, hexadecimal)
                    : fmt::format("{} ({})", static_cast<float>(value), hexadecimal);
}

const ElementType* elementTypeNamed(std::string_view name) {
  const auto type = std::ranges::find(kTypes, name, &ElementType::name);
  return type != std::end(kTypes) ? type : nullptr;
}

std::vector<std::string> elementTypeNames() {
  std::vector<std::string> names;
  for (const ElementType& type : kTypes) names.emplace_back(type.name);
  return names;
}

std::vector<const ElementType*> pointeeTypes(std::string_view kernel) {
  const std::string signature = KernelName(kernel).signature;
  if (!signature.ends_with(')')) return {};
  std::size_t open = signature.size();
  for (int depth = 0; open-- > 0;) {
    depth += signature[open] == ')' ? 1 : signature[open] == '(' ? -1 : 0;
    if (depth == 0) break;
  }
  std::string_view rest = std::string_view(signature).substr(open + 1);
  if (!rest.empty()) rest.remove_suffix(1);
  std::vector<const ElementType*> types;
  while (!rest.empty()) {
    const std::size_t comma = std::min(findOutsideBrackets(rest, ','), rest.size());
    types.push_back(pointeeOf(rest.substr(0, comma)));
    rest.remove_prefix(std::min(comma + 1, rest.size()));
  }
  return types;
}

const ElementType& guessElementType(std::string_view ptx, std::string_view kernel) {
  std::string_view body =
      ptx.substr(std::min(ptx.find(fmt::format(".entry {}(", kernel)), ptx.size()));
  body = body.empty() ? ptx : body.substr(0, body.find(".entry ", 1));
  const auto stores = [body](std::string_view type) {
    for (std::size_t at = body.find("st."); at != body.npos; at = body.find("st.", at + 1)) {
      const std::string_view opcode = body.substr(at, body.find_first_of(" \t\n[", at) - at);
      const bool onChip =
          contains(opcode, ".shared") || contains(opcode, ".local") || contains(opcode, ".param");
      if (!onChip && opcode.ends_with(type)) return true;
      at += opcode.size() - 1;
    }
    return false;
  };
  const bool doubles = contains(body, ".f64"), floats = contains(body, ".f32");
  if (stores(".f32")) return *elementTypeNamed("f32");
  if (doubles && (!floats || stores(".f64") || stores(".b64"))) return *elementTypeNamed("f64");
  return *elementTypeNamed(floats ? "f32" : "b32");
}

}  // namespace ocelot::checkpoint
