#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/function.h"
#include "ptx/syntax/name_map.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

// What the names in a function's nested blocks mean. The names must outlive it.
class Scopes {
 public:
  struct Declared {
    std::string_view name;
    std::optional<std::uint32_t> count;  // Of a range.
    Type type = Type::B32;
    std::uint32_t vectorLength = 1;
    std::uint32_t firstVariable = Instruction::kNone;  // kNone for registers.
  };
  struct Found {
    std::uint32_t binding;
    std::uint32_t number;  // Within a range.
  };
  // A label or a table.
  struct Target {
    Operand::Kind kind;
    std::uint32_t index;
  };
  struct Reference {
    std::string_view name;
    std::optional<Target> target;  // Known once the block that defines it has closed.
  };

  explicit Scopes(std::vector<Register>& registers) : registers_(registers) {}

  std::size_t depth() const { return blocks_.size(); }
  void open();
  void close();

  // These two give false if the innermost block has the name already.
  bool declare(const Declared& declared);
  bool define(std::string_view name, Target target);

  std::optional<Found> find(std::string_view name) const;
  const Declared& declarationOf(Found found) const { return bindings_[found.binding].declared; }
  // Lists the register at its first use.
  std::uint32_t registerOf(Found found, std::string_view name, std::uint32_t component);

  // Targets may be used before they are defined, so this gives an index in `references()`.
  std::uint32_t refer(std::string_view name);
  std::vector<Reference>& references() { return references_; }

 private:
  static constexpr std::uint32_t kNone = Instruction::kNone;

  struct Binding {
    Declared declared;
    std::uint32_t shadowed;
    std::uint64_t firstSlot;
  };
  // The definition and the references of one name that are still open.
  struct TargetName {
    std::uint32_t definition = kNone;
    std::uint32_t reference = kNone;
  };
  struct Definition {
    std::string_view name;
    Target target;
    std::uint32_t shadowed;
  };
  struct Block {
    std::size_t firstVisible;
    std::uint32_t firstBinding, firstDefinition, firstReference;
  };

  NameMap<std::uint32_t>& mapFor(const Declared& declared) {
    return declared.count ? ranges_ : singles_;
  }
  std::optional<Found> findInRange(std::string_view name, std::size_t prefixLength) const;

  std::vector<Register>& registers_;
  std::vector<Block> blocks_;

  std::vector<Binding> bindings_;       // All, also those of closed blocks.
  std::vector<std::uint32_t> visible_;  // Those of open blocks.
  NameMap<std::uint32_t> singles_, ranges_;
  // Each declared register has a slot, for its index once it is used. Vast ranges get theirs
  // lazily.
  std::uint64_t slotCount_ = 0;
  std::vector<std::uint32_t> nearSlots_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> farSlots_;

  NameMap<TargetName> targets_;
  std::vector<Definition> definitions_;  // Those of open blocks.
  std::vector<Reference> references_;
  std::vector<std::uint32_t> earlierReferences_;  // For each reference, the last to its name.
};

}  // namespace ocelot::ptx::syntax
