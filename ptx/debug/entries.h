// The tree of entries in .debug_info, for DWARF 2 to 4.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/debug/sections.h"

namespace ocelot::ptx::debug {

struct Attribute {
  enum class Kind : std::uint8_t {
    Unsigned,
    Signed,
    Text,
    Block,      // `text` holds the bytes, and `value` is their offset in .debug_info.
    Reference,  // `value` is an index in the Entries.
    Address,    // `text` is the symbol.
  };

  std::uint32_t name;
  Kind kind;
  std::uint64_t value;
  std::string_view text;
};

struct Entry {
  std::uint64_t offset;
  std::uint32_t tag;
  std::uint32_t parent;  // Instruction::kNone for a unit.
  std::vector<Attribute> attributes;
  std::vector<std::uint32_t> children;
};

// It refers to the sections.
class Entries {
 public:
  // Throws Error.
  explicit Entries(const Sections& sections);

  const std::vector<Entry>& all() const { return entries_; }
  const Entry& operator[](std::uint64_t index) const { return entries_[index]; }

  static const Attribute* own(const Entry& entry, std::uint32_t name);
  // These look in the entry's abstract origin and its declaration too.
  const Attribute* find(const Entry& entry, std::uint32_t name) const;
  std::uint64_t number(const Entry& entry, std::uint32_t name) const;   // Or 0.
  std::string_view text(const Entry& entry, std::uint32_t name) const;  // Or nothing.

 private:
  std::vector<Entry> entries_;
};

}  // namespace ocelot::ptx::debug
