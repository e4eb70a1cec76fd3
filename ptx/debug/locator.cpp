#include "ptx/debug/locator.h"

#include <dwarf.h>
#include <fmt/core.h>

namespace ocelot::ptx::debug {
namespace {

using Kind = Location::Kind;

constexpr std::uint64_t kWidestConstant = 16;

// clang says of an address which space it is in; the variable's declaration does too.
bool skipAddressSpace(Cursor& expression) {
  return !expression.atEnd() && expression.fixed<std::uint8_t>() == DW_OP_swap &&
         expression.fixed<std::uint8_t>() == DW_OP_xderef;
}

}  // namespace

Location constantLocation(std::uint64_t value, bool isSigned, std::uint64_t size) {
  Location location;
  const bool negative = isSigned && static_cast<std::int64_t>(value) < 0;
  for (unsigned i = 0; i < std::min(size, kWidestConstant); ++i) {
    location.bytes.push_back(i < sizeof value ? value >> 8 * i : negative ? 0xff : 0);
  }
  return location;
}

Locator::Locator(const Sections& sections, const SymbolSpaces& symbols, const Body& body)
    : sections_(sections), symbols_(symbols), body_(body) {
  for (const Label& label : body.labels) labels_.emplace(label.name, label.instruction);
  for (std::uint32_t i = 0; i < body.registers.size(); ++i) {
    registers_.emplace(body.registers[i].name, i);
  }
  for (std::uint32_t i = 0; i < body.variables.size(); ++i) {
    variables_.emplace(body.variables[i].name, i);
  }
}

std::uint32_t Locator::instructionAt(std::string_view label) const {
  const auto found = labels_.find(label);
  if (found == labels_.end()) throw Error(fmt::format("'{}' is no label of the function", label));
  return found->second;
}

std::optional<Range> Locator::nextRange(const Section& section, Cursor& list) const {
  const std::string_view begin = section.symbolAt(list.at()),
                         end = section.symbolAt(list.at() + sizeof(std::uint64_t));
  list.bytes(2 * sizeof(std::uint64_t));
  if (begin.empty() && end.empty()) return std::nullopt;
  return Range{instructionAt(begin), instructionAt(end)};
}

std::vector<Range> Locator::rangesOf(const Entry& scope) const {
  const Attribute* const low = Entries::own(scope, DW_AT_low_pc);
  const Attribute* const high = Entries::own(scope, DW_AT_high_pc);
  if (low != nullptr && high != nullptr) {
    return {{instructionAt(low->text), instructionAt(high->text)}};
  }
  std::vector<Range> ranges;
  if (const Attribute* const offset = Entries::own(scope, DW_AT_ranges)) {
    Cursor list = sections_.ranges.from(offset->value);
    while (const auto range = nextRange(sections_.ranges, list)) ranges.push_back(*range);
  }
  return ranges;
}

std::vector<Location> Locator::locationsOf(const Attribute& attribute) const {
  std::vector<Location> locations;
  if (attribute.kind == Attribute::Kind::Block) {
    const Cursor expression = sections_.info.from(attribute.value).take(attribute.text.size());
    evaluate(sections_.info, expression, {}, locations);
    return locations;
  }
  Cursor list = sections_.locations.from(attribute.value);
  while (const auto range = nextRange(sections_.locations, list)) {
    evaluate(sections_.locations, list.take(list.fixed<std::uint16_t>()), *range, locations);
  }
  std::erase_if(locations, [](const Location& location) { return location.range.isEmpty(); });
  return flow_.follow(std::move(locations));
}

void Locator::evaluate(const Section& section, Cursor expression, Range range,
                       std::vector<Location>& locations) const {
  std::optional<Location> place;
  std::uint64_t pieceOffset = 0;
  const auto finish = [&](std::uint64_t pieceSize) {
    if (place) {
      place->range = range;
      place->pieceOffset = pieceOffset;
      place->pieceSize = pieceSize;
      locations.push_back(std::move(*place));
    }
    place.reset();
    pieceOffset += pieceSize;
  };
  while (!expression.atEnd()) {
    const auto operation = expression.fixed<std::uint8_t>();
    if (operation == DW_OP_piece) {
      finish(expression.number());
    } else if (operation == DW_OP_bit_piece) {
      const std::uint64_t bits = expression.number();
      if (expression.number() != 0 || bits % 8 != 0) return;
      finish(bits / 8);
    } else if (!apply(operation, section, expression, place)) {
      return;
    }
  }
  if (pieceOffset == 0) finish(0);
}

bool Locator::apply(std::uint8_t operation, const Section& section, Cursor& expression,
                    std::optional<Location>& place) const {
  const bool isLiteral = operation >= DW_OP_lit0 && operation <= DW_OP_lit31;
  if (isLiteral || operation == DW_OP_constu || operation == DW_OP_consts) {
    const bool isSigned = operation == DW_OP_consts;
    const std::uint64_t value = isLiteral ? operation - DW_OP_lit0 : expression.number(isSigned);
    if (place) return skipAddressSpace(expression);
    place = constantLocation(value, isSigned, kWidestConstant);
    return true;
  }
  switch (operation) {
    case DW_OP_nop: return true;
    case DW_OP_regx: place = inRegister(expression.number()); return true;
    case DW_OP_addr: {
      place = inVariable(section.symbolAt(expression.at()));
      const auto offset = expression.fixed<std::uint64_t>();
      if (place) place->offset = offset;
      return true;
    }
    case DW_OP_bregx:
      place = inRegister(expression.number());
      if (!place) return false;
      place->indirect = true;
      place->displacement = static_cast<std::int64_t>(expression.number(true));
      return true;
    default: break;
  }
  if (!place) return false;
  const bool isDirect = !place->indirect && place->kind != Kind::Constant;
  switch (operation) {
    case DW_OP_plus_uconst:
      if (place->indirect) {
        place->displacement = static_cast<std::int64_t>(place->displacement + expression.number());
        return true;
      }
      place->offset += expression.number();
      return isDirect && place->kind != Kind::Register;
    case DW_OP_deref: place->indirect = true; return isDirect;
    case DW_OP_stack_value:
      if (!place->indirect) return place->kind == Kind::Constant || place->kind == Kind::Register;
      place->indirect = false;
      return place->displacement == 0;
    default: return false;
  }
}

// The number is the name's characters, the first in the highest byte.
std::optional<Location> Locator::inRegister(std::uint64_t packedName) const {
  std::string name;
  for (; packedName != 0; packedName >>= 8)
    name.insert(name.begin(), static_cast<char>(packedName));
  const auto found = registers_.find(name);
  if (found == registers_.end()) return std::nullopt;
  return Location{.kind = Kind::Register, .index = found->second};
}

std::optional<Location> Locator::inVariable(std::string_view name) const {
  if (const auto own = variables_.find(name); own != variables_.end()) {
    return Location{
        .kind = Kind::Variable, .index = own->second, .space = body_.variables[own->second].space};
  }
  const auto outer = symbols_.find(name);
  if (outer == symbols_.end()) return std::nullopt;
  return Location{.kind = Kind::Symbol, .symbol = std::string(name), .space = outer->second};
}

}  // namespace ocelot::ptx::debug
