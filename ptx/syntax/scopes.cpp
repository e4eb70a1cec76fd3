#include "ptx/syntax/scopes.h"

#include <algorithm>
#include <utility>

namespace ocelot::ptx::syntax {
namespace {

constexpr std::size_t kMostDigits = 10;
constexpr std::uint64_t kMostNearSlots = 1 << 16;

}  // namespace

void Scopes::open() {
  blocks_.push_back(
      {visible_.size(), sizeOf(bindings_), sizeOf(definitions_), sizeOf(references_)});
}

void Scopes::close() {
  const Block block = blocks_.back();
  blocks_.pop_back();
  for (; visible_.size() > block.firstVisible; visible_.pop_back()) {
    const Binding& binding = bindings_[visible_.back()];
    mapFor(binding.declared)[binding.declared.name] = binding.shadowed;
  }
  for (; definitions_.size() > block.firstDefinition; definitions_.pop_back()) {
    const Definition& definition = definitions_.back();
    TargetName& open = targets_[definition.name];
    open.definition = definition.shadowed;
    while (open.reference != kNone && open.reference >= block.firstReference) {
      references_[open.reference].target = definition.target;
      open.reference = earlierReferences_[open.reference];
    }
  }
}

bool Scopes::declare(const Declared& declared) {
  std::uint32_t& innermost = mapFor(declared).try_emplace(declared.name, kNone).first->second;
  if (innermost != kNone && innermost >= blocks_.back().firstBinding) return false;
  visible_.push_back(sizeOf(bindings_));
  bindings_.push_back({declared, std::exchange(innermost, visible_.back()), slotCount_});
  slotCount_ += std::uint64_t{declared.count.value_or(1)} * declared.vectorLength;
  nearSlots_.resize(std::min(slotCount_, kMostNearSlots), kNone);
  return true;
}

bool Scopes::define(std::string_view name, Target target) {
  std::uint32_t& innermost = targets_[name].definition;
  if (innermost != kNone && innermost >= blocks_.back().firstDefinition) return false;
  definitions_.push_back({name, target, std::exchange(innermost, sizeOf(definitions_))});
  return true;
}

[[gnu::flatten]] std::optional<Scopes::Found> Scopes::find(std::string_view name) const {
  std::size_t prefixLength = name.size();
  while (name[prefixLength - 1] >= '0' && name[prefixLength - 1] <= '9') --prefixLength;
  const std::optional<Found> inRange = findInRange(name, prefixLength);

  const auto single = singles_.find(name);
  if (single == singles_.end() || single->second == kNone) return inRange;
  return inRange && inRange->binding > single->second ? inRange : Found{single->second, 0};
}

std::optional<Scopes::Found> Scopes::findInRange(std::string_view name,
                                                 std::size_t prefixLength) const {
  const std::string_view digits = name.substr(prefixLength);
  if (digits.empty() || digits.size() > kMostDigits) return std::nullopt;
  const auto range = ranges_.find(name.substr(0, prefixLength));
  if (range == ranges_.end()) return std::nullopt;

  std::uint64_t number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  for (std::uint32_t at = range->second; at != kNone; at = bindings_[at].shadowed) {
    if (number < *bindings_[at].declared.count)
      return Found{at, static_cast<std::uint32_t>(number)};
  }
  return std::nullopt;
}

std::uint32_t Scopes::registerOf(Found found, std::string_view name, std::uint32_t component) {
  const Binding& binding = bindings_[found.binding];
  const std::uint32_t length = binding.declared.vectorLength;
  const std::uint64_t slot = binding.firstSlot + std::uint64_t{found.number} * length + component;
  std::uint32_t& index =
      slot < kMostNearSlots ? nearSlots_[slot] : farSlots_.try_emplace(slot, kNone).first->second;
  if (index == kNone) {
    index = sizeOf(registers_);
    Register& added = registers_.emplace_back();
    added.name = name;
    added.type = binding.declared.type;
    if (length > 1) added.name += {'.', "xyzw"[component]};
  }
  return index;
}

std::uint32_t Scopes::refer(std::string_view name) {
  const std::uint32_t index = sizeOf(references_);
  earlierReferences_.push_back(std::exchange(targets_[name].reference, index));
  references_.push_back({name});
  return index;
}

}  // namespace ocelot::ptx::syntax
