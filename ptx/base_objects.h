// Which object each address in a function was derived from, where that is certain.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ptx/function.h"

namespace ocelot::ptx {

struct BaseObject {
  enum class Kind : std::uint8_t {
    Variable,    // `index` in Body::variables.
    Symbol,      // `index` in Body::symbols.
    LocalArray,  // `size` bytes at `offset` in the variable that holds all the local arrays.
    Argument,    // What the 64 bits at `offset` in the kernel's parameter `index` point to.
  };
  Kind kind = Kind::Variable;
  std::uint32_t index = 0;
  std::uint64_t offset = 0, size = 0;

  bool operator==(const BaseObject&) const = default;
};

// An address keeps its object through copies, conversions and the adding of an index. It has none
// if it was loaded, masked, chosen from several, or moved by the distance between two objects.
class BaseObjects {
 public:
  explicit BaseObjects(const Body& body);

  // For an operand in brackets.
  std::optional<BaseObject> of(const Operand& address) const;

 private:
  struct Source {
    enum class Kind : std::uint8_t {
      Unset,
      Candidate,  // An argument: a pointer, or just a number.
      Pointer,
      Number,
      Plain,  // A number, or a pointer of which nothing is known.
      Mixed,  // Made from a pointer in some other way, so adding it may lead anywhere.
    };
    Kind kind = Kind::Unset;
    BaseObject object{};

    bool operator==(const Source&) const = default;
  };

  static Source either(const Source& a, const Source& b);
  static Source sum(const Source& a, const Source& b);
  static Source difference(const Source& a, const Source& b);

  void findLocalArrays();
  std::optional<BaseObject> localArrayMadeBy(const Instruction& instruction) const;
  Source sourceOf(const Operand& operand) const;
  Source loaded(const Instruction& instruction) const;
  Source computed(const Instruction& instruction, std::size_t operandEnd) const;
  Source resultOf(const Instruction& instruction) const;
  bool assign(const Operand& result, const Source& source);

  const Body& body_;
  std::vector<Source> registers_;
  std::optional<std::uint32_t> depot_;
  std::vector<std::uint64_t> arrayStarts_;  // Sorted, and followed by the depot's size.
};

}  // namespace ocelot::ptx
