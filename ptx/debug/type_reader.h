#pragma once

#include "ptx/debug/entries.h"
#include "ptx/debug/types.h"

namespace ocelot::ptx::debug {

// Makes the table of all the types that the entries describe.
class TypeReader {
 public:
  // Throws Error.
  explicit TypeReader(const Entries& entries);

  const TypeTable& table() const { return table_; }
  // What the entry's DW_AT_type names.
  TypeId typeOf(const Entry& entry) const;

 private:
  void read(const Entry& entry, TypeId id);
  void addDimensions(const Entry& entry, TypeId id);
  Member readMember(const Entry& entry) const;

  const Entries& entries_;
  TypeTable table_;
  std::vector<TypeId> ids_;  // Of each entry.
};

}  // namespace ocelot::ptx::debug
