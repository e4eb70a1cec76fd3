#include "ptx/debug/type_reader.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "ptx/limits.h"

namespace ocelot::ptx::debug {
namespace {

using enum DataType::Kind;

std::optional<DataType::Kind> kindOf(std::uint32_t tag, std::uint64_t encoding) {
  switch (tag) {
    case DW_TAG_pointer_type: return Pointer;
    case DW_TAG_reference_type: return Reference;
    case DW_TAG_rvalue_reference_type: return RvalueReference;
    case DW_TAG_array_type: return Array;
    case DW_TAG_class_type:
    case DW_TAG_structure_type: return Struct;
    case DW_TAG_union_type: return Union;
    case DW_TAG_enumeration_type: return Enum;
    case DW_TAG_typedef: return Typedef;
    case DW_TAG_const_type: return Const;
    case DW_TAG_volatile_type: return Volatile;
    case DW_TAG_restrict_type: return Restrict;
    case DW_TAG_subroutine_type: return DataType::Kind::Function;
    case DW_TAG_base_type: break;
    default: return std::nullopt;
  }
  switch (encoding) {
    case DW_ATE_boolean: return Bool;
    case DW_ATE_float: return Float;
    case DW_ATE_signed: return Signed;
    case DW_ATE_signed_char: return SignedChar;
    case DW_ATE_unsigned_char: return UnsignedChar;
    default: return Unsigned;
  }
}

// nvcc describes the C into which it has turned the C++, with the names that it made up for that.
std::string sourceNameOf(std::string_view name) {
  constexpr std::string_view kSubobject = "__SO__", kAnonymous = "__C";
  if (name.starts_with(kSubobject)) {
    return demangle("_Z" + std::string(name.substr(kSubobject.size())));
  }
  if (name.starts_with(kAnonymous) &&
      name.find_first_not_of("0123456789", kAnonymous.size()) == name.npos) {
    return {};
  }
  std::string readable = demangle(name);
  if (!readable.ends_with('}')) return readable;
  const std::string last = readable.substr(std::min(readable.rfind("::{") + 2, readable.size()));
  return last.starts_with("{unnamed") ? "" : last.starts_with("{lambda") ? last : readable;
}

bool isBaseName(std::string_view name) {
  return name.starts_with("__b_") || name.starts_with("__v_");
}

// DWARF 2 gives it as an expression.
std::uint64_t offsetOf(const Entry& member) {
  const Attribute* const location = Entries::own(member, DW_AT_data_member_location);
  if (location == nullptr) return 0;
  if (location->kind != Attribute::Kind::Block) return location->value;
  Cursor expression(container::Bytes(location->text), 0, "a member's location");
  return expression.fixed<std::uint8_t>() == DW_OP_plus_uconst ? expression.number() : 0;
}

// Visits each type after those that it is made of. That is either with its members, or with what
// it points to; a cycle needs both.
template <class Visit>
class PartsFirst {
 public:
  PartsFirst(const TypeTable& table, bool withMembers, Visit visit)
      : table_(table), withMembers_(withMembers), visit_(visit), heights_(table.size()) {}

  void run() {
    for (TypeId id = 0; id < table_.size(); ++id) heightOf(id, 0);
  }

 private:
  unsigned heightOf(TypeId id, unsigned depth) {
    if (depth + heights_[id] > kDeepestType) {
      throw Error(fmt::format("a type holds itself, or is nested over {} deep", kDeepestType));
    }
    if (id == kVoid || heights_[id] != 0) return heights_[id];
    const DataType& type = table_[id];
    unsigned height = 0;
    const auto include = [&](TypeId part) { height = std::max(height, heightOf(part, depth + 1)); };
    if (!withMembers_ || !type.holdsAddress()) include(type.target);
    for (const TypeId parameter : type.parameters) include(parameter);
    if (withMembers_) {
      for (const Member& member : type.members) include(member.type);
    }
    visit_(id);
    return heights_[id] = height + 1;
  }

  const TypeTable& table_;
  const bool withMembers_;
  Visit visit_;
  std::vector<unsigned> heights_;
};

void setSize(DataType& type, std::uint64_t targetSize) {
  if (type.holdsAddress()) type.size = sizeof(std::uint64_t);
  if (type.isAlias()) type.size = targetSize;
  const bool overflows =
      type.kind == Array && __builtin_mul_overflow(type.count, targetSize, &type.size);
  if (overflows || type.size > kMostVariableBytes) {
    throw Error(fmt::format("a type has more than {} bytes", kMostVariableBytes));
  }
}

}  // namespace

TypeReader::TypeReader(const Entries& entries)
    : entries_(entries), table_{{.name = "void"}}, ids_(entries.all().size(), kVoid) {
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    if (const auto kind = kindOf(entries[i].tag, entries.number(entries[i], DW_AT_encoding))) {
      ids_[i] = sizeOf(table_);
      table_.push_back({*kind});
    }
  }
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    if (ids_[i] != kVoid) read(entries[i], ids_[i]);
  }
  PartsFirst(table_, true, [&](TypeId id) {
    setSize(table_[id], table_[table_[id].target].size);
  }).run();
  PartsFirst(table_, false, [](TypeId) {}).run();
}

TypeId TypeReader::typeOf(const Entry& entry) const {
  const Attribute* const type = entries_.find(entry, DW_AT_type);
  return type != nullptr && type->kind == Attribute::Kind::Reference ? ids_[type->value] : kVoid;
}

void TypeReader::read(const Entry& entry, TypeId id) {
  DataType& type = table_[id];
  type.name = sourceNameOf(entries_.text(entry, DW_AT_name));
  type.size = entries_.number(entry, DW_AT_byte_size);
  type.target = typeOf(entry);
  if (type.kind == Array) return addDimensions(entry, id);
  for (const std::uint32_t index : entry.children) {
    const Entry& child = entries_[index];
    const bool isStatic = Entries::own(child, DW_AT_declaration) != nullptr;
    if (child.tag == DW_TAG_inheritance || (child.tag == DW_TAG_member && !isStatic)) {
      type.members.push_back(readMember(child));
    } else if (child.tag == DW_TAG_enumerator) {
      type.enumerators.push_back(
          {demangle(entries_.text(child, DW_AT_name)),
           static_cast<std::int64_t>(entries_.number(child, DW_AT_const_value))});
    } else if (child.tag == DW_TAG_formal_parameter) {
      type.parameters.push_back(typeOf(child));
    }
  }
}

// Each dimension but the first becomes a further type.
void TypeReader::addDimensions(const Entry& entry, TypeId id) {
  bool isFirst = true;
  for (const std::uint32_t index : entry.children) {
    const Entry& range = entries_[index];
    if (range.tag != DW_TAG_subrange_type) continue;
    if (!std::exchange(isFirst, false)) {
      const TypeId element = std::exchange(table_[id].target, sizeOf(table_));
      id = sizeOf(table_);
      table_.push_back({.kind = Array, .target = element});
    }
    table_[id].count = Entries::own(range, DW_AT_upper_bound) != nullptr
                           ? entries_.number(range, DW_AT_upper_bound) + 1
                           : entries_.number(range, DW_AT_count);
  }
}

Member TypeReader::readMember(const Entry& entry) const {
  const std::string_view name = entries_.text(entry, DW_AT_name);
  Member member{.type = typeOf(entry), .offset = offsetOf(entry)};
  member.isBase = entry.tag == DW_TAG_inheritance || isBaseName(name);
  if (!member.isBase) member.name = name;
  member.bitSize = static_cast<std::uint32_t>(entries_.number(entry, DW_AT_bit_size));
  if (member.bitSize == 0) return member;
  std::uint64_t bit = member.offset * 8 + entries_.number(entry, DW_AT_data_bit_offset);
  // The older attribute counts down from the top of the field's storage.
  if (Entries::own(entry, DW_AT_bit_offset) != nullptr) {
    bit += entries_.number(entry, DW_AT_byte_size) * 8 - entries_.number(entry, DW_AT_bit_offset) -
           member.bitSize;
  }
  member.offset = bit / 8;
  member.bitOffset = bit % 8;
  return member;
}

}  // namespace ocelot::ptx::debug
