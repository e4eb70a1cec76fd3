// The Lowerer's reading of modifiers.
#include <fmt/core.h>

#include <algorithm>

#include "executive/emulated/lowering/lowerer.h"

namespace ocelot::emulated {
namespace {

// The index of the leftmost modifier that is not yet taken and matches.
template <class Predicate>
std::optional<std::size_t> findModifier(const ptx::Instruction& instruction, std::uint64_t taken,
                                        Predicate matches) {
  for (std::size_t i = 0; i < instruction.modifiers.size(); ++i) {
    if ((taken >> i & 1) == 0 && matches(instruction.modifiers[i])) return i;
  }
  return std::nullopt;
}

constexpr std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << index; }

}  // namespace

bool Lowerer::has(std::string_view modifier) const {
  return findModifier(instruction_, 0, [&](const ptx::Modifier& m) { return m.name == modifier; })
      .has_value();
}

bool Lowerer::take(std::string_view modifier) { return takeOneOf({modifier}).has_value(); }

void Lowerer::require(std::string_view modifier) { requireOneOf({modifier}); }

std::optional<unsigned> Lowerer::takeOneOf(std::initializer_list<std::string_view> modifiers) {
  const std::string_view* match = nullptr;
  const auto index = findModifier(instruction_, takenModifiers_, [&](const ptx::Modifier& m) {
    match = std::ranges::find(modifiers, m.name);
    return match != modifiers.end();
  });
  if (!index) return std::nullopt;
  takenModifiers_ |= bit(*index);
  return match - modifiers.begin();
}

unsigned Lowerer::requireOneOf(std::initializer_list<std::string_view> modifiers) {
  if (const auto choice = takeOneOf(modifiers)) return *choice;
  std::string names;
  for (const std::string_view name : modifiers) {
    names += fmt::format("{}.{}", names.empty() ? "" : " or ", name);
  }
  refuse(fmt::format("it needs {}", names));
}

std::optional<std::string_view> Lowerer::takeWithPrefix(std::string_view prefix) {
  const auto index = findModifier(instruction_, takenModifiers_, [&](const ptx::Modifier& m) {
    return m.name.starts_with(prefix);
  });
  if (!index) return std::nullopt;
  takenModifiers_ |= bit(*index);
  return instruction_.modifiers[*index].name;
}

std::optional<Type> Lowerer::nextType() const {
  const auto index = findModifier(instruction_, takenModifiers_,
                                  [](const ptx::Modifier& m) { return m.type.has_value(); });
  return index ? instruction_.modifiers[*index].type : std::nullopt;
}

Type Lowerer::takeType() {
  const auto index = findModifier(instruction_, takenModifiers_,
                                  [](const ptx::Modifier& m) { return m.type.has_value(); });
  if (!index) {
    refuseLeftoverModifier();
    refuse("it lacks a type");
  }
  takenModifiers_ |= bit(*index);
  return *instruction_.modifiers[*index].type;
}

Type Lowerer::takeType(std::initializer_list<Type> allowed) {
  const Type type = takeType();
  if (std::ranges::find(allowed, type) == allowed.end()) {
    refuse(fmt::format("an sm_90a device does not have it with .{} there", ptx::nameOf(type)));
  }
  return type;
}

std::optional<Rounding> Lowerer::takeRounding() {
  const auto choice = takeOneOf({"rn", "rm", "rp", "rz"});
  return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

AddressSpace Lowerer::takeSpace() {
  using enum AddressSpace;
  constexpr std::array kSpaces{Global,   Shared,    Shared,    Shared,   Local,
                               Constant, Parameter, Parameter, Parameter};
  const auto choice = takeOneOf({"global", "shared", "shared::cta", "shared::cluster", "local",
                                 "const", "param", "param::entry", "param::func"});
  return choice ? kSpaces[*choice] : Generic;
}

unsigned Lowerer::takeVectorLength() {
  const auto choice = takeOneOf({"v2", "v4", "v8"});
  return choice ? 2U << *choice : 1;
}

bool Lowerer::takeMemoryOrder() {
  if (take("weak")) return false;
  take("mmio");
  const bool ordered =
      takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel"}).has_value();
  return takeOneOf({"cta", "cluster", "gpu", "sys"}).has_value() || ordered;
}

void Lowerer::takeCacheHints() {
  if (take("L2::cache_hint") && operandCount_ > 0) --operandCount_;
  takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  while (takeWithPrefix("L1::") || takeWithPrefix("L2::")) {
  }
}

void Lowerer::refuseLeftoverModifier() const {
  const auto index = findModifier(instruction_, takenModifiers_, [](const auto&) { return true; });
  if (index) {
    refuse(fmt::format("an sm_90a device does not have it with .{}, or Ocelot lacks that form",
                       instruction_.modifiers[*index].name));
  }
}

}  // namespace ocelot::emulated
