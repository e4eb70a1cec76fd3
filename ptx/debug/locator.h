#pragma once

#include <map>
#include <optional>

#include "ptx/debug/debug_info.h"
#include "ptx/debug/entries.h"
#include "ptx/debug/location_flow.h"

namespace ocelot::ptx::debug {

using SymbolSpaces = std::map<std::string_view, Space>;

// Turns the labels, registers and variables that entries name into their indices in one body.
// Throws Error.
class Locator {
 public:
  Locator(const Sections& sections, const SymbolSpaces& symbols, const Body& body);

  std::vector<Range> rangesOf(const Entry& scope) const;
  // For a DW_AT_location. What names nothing in this body, or is computed, is left out.
  std::vector<Location> locationsOf(const Attribute& attribute) const;

 private:
  std::uint32_t instructionAt(std::string_view label) const;
  // Reads a pair of labels, or the zeros that end a list of them.
  std::optional<Range> nextRange(const Section& section, Cursor& list) const;
  void evaluate(const Section& section, Cursor expression, Range range,
                std::vector<Location>& locations) const;
  // Applies an operation other than a piece. False if it cannot be expressed.
  bool apply(std::uint8_t operation, const Section& section, Cursor& expression,
             std::optional<Location>& place) const;
  std::optional<Location> inRegister(std::uint64_t packedName) const;
  std::optional<Location> inVariable(std::string_view name) const;

  const Sections& sections_;
  const SymbolSpaces& symbols_;
  const Body& body_;
  const LocationFlow flow_{body_};
  std::map<std::string_view, std::uint32_t> labels_, registers_, variables_;
};

// The first `size` bytes of a number, extended as its sign says.
Location constantLocation(std::uint64_t value, bool isSigned, std::uint64_t size);

}  // namespace ocelot::ptx::debug
