#include "trace/debugger/types.h"

#include <algorithm>
#include <bit>

#include "support/diagnostics.h"

namespace ocelot::debugger {
namespace {

constexpr std::size_t kMostDerivedTypes = 4096;
constexpr std::uint64_t kLargestArray = std::uint64_t{1} << 40;

struct Builtin {
  std::string_view name;
  TypeKind kind;
  unsigned size;
};

// The integers come in order of size, the signed one first.
constexpr TypeId kFirstInteger = 1;
constexpr Builtin kBuiltins[] = {
    {"void", TypeKind::Void, 0},
    {"char", TypeKind::SignedChar, 1},
    {"unsigned char", TypeKind::UnsignedChar, 1},
    {"short", TypeKind::Signed, 2},
    {"unsigned short", TypeKind::Unsigned, 2},
    {"int", TypeKind::Signed, 4},
    {"unsigned int", TypeKind::Unsigned, 4},
    {"long", TypeKind::Signed, 8},
    {"unsigned long", TypeKind::Unsigned, 8},
    {"bool", TypeKind::Bool, 1},
    {"float", TypeKind::Float, 4},
    {"double", TypeKind::Float, 8},
};

TypeId integerId(std::uint64_t bytes, bool isSigned) {
  const int order = std::countr_zero(std::bit_ceil(std::clamp<std::uint64_t>(bytes, 1, 8)));
  return kFirstInteger + 2 * order + (isSigned ? 0 : 1);
}

ptx::debug::TypeTable builtinTable() {
  ptx::debug::TypeTable table;
  for (const Builtin& builtin : kBuiltins)
    table.push_back({builtin.kind, std::string(builtin.name), builtin.size});
  const TypeId word = integerId(4, false);
  table.push_back({.kind = TypeKind::Struct,
                   .name = "uint3",
                   .size = 12,
                   .members = {{"x", word, 0}, {"y", word, 4}, {"z", word, 8}}});
  table.push_back({TypeKind::Typedef, "size_t", 8, integerId(8, false)});
  for (const unsigned bytes : {1, 2, 4, 8}) {
    const std::string name = "int" + std::to_string(8 * bytes) + "_t";
    table.push_back({TypeKind::Typedef, name, bytes, integerId(bytes, true)});
    table.push_back({TypeKind::Typedef, 'u' + name, bytes, integerId(bytes, false)});
  }
  return table;
}

Types& builtins() {
  static Types& types = *new Types(builtinTable());
  return types;
}

}  // namespace

Type::Type() : Type(builtins(), ptx::debug::kVoid) {}

const DataType& Type::info() const { return table_->table()[stripped().id_]; }
Type Type::stripped() const { return related(ptx::debug::stripped(table_->table(), id_)); }
Type Type::pointer() const { return table_->derive(TypeKind::Pointer, id_, 0); }
Type Type::array(std::uint64_t count) const { return table_->derive(TypeKind::Array, id_, count); }
std::string Type::spelling() const { return ptx::debug::spelling(table_->table(), id_); }

bool Type::isSigned() const {
  if (kind() != TypeKind::Enum) return kind() == TypeKind::Signed || kind() == TypeKind::SignedChar;
  return std::ranges::any_of(info().enumerators, [](const auto& each) { return each.value < 0; });
}

bool Type::isInteger() const {
  using enum DataType::Kind;
  return isCharacter() || kind() == Bool || kind() == Signed || kind() == Unsigned ||
         kind() == Enum;
}

bool Type::isCharacter() const {
  return kind() == TypeKind::SignedChar || kind() == TypeKind::UnsignedChar;
}

bool Type::isReference() const {
  return kind() == TypeKind::Reference || kind() == TypeKind::RvalueReference;
}

Types::Types(ptx::debug::TypeTable table) : table_(std::move(table)) {
  if (table_.empty()) table_.emplace_back();
  table_.reserve(table_.size() + kMostDerivedTypes);
}

std::optional<Type> Types::named(std::string_view name) {
  std::optional<Type> found;
  for (TypeId id = 0; id < table_.size(); ++id) {
    if (table_[id].name == name && table_[id].size != 0) return Type(*this, id);
    if (!found && endsWithName(table_[id].name, name)) found.emplace(*this, id);
  }
  return found;
}

Type Types::derive(TypeKind kind, TypeId target, std::uint64_t count) {
  if (const auto known = derived_.find({kind, target, count}); known != derived_.end())
    return {*this, known->second};
  if (derived_.size() == kMostDerivedTypes) throw Error("Too many different types have been made.");
  const std::uint64_t elementSize = table_[target].size;
  if (count > kLargestArray / std::max<std::uint64_t>(elementSize, 1))
    throw Error("That array is larger than any memory.");
  const auto id = static_cast<TypeId>(table_.size());
  table_.push_back({kind, "", kind == TypeKind::Array ? elementSize * count : 8, target, count});
  return {*this, derived_[{kind, target, count}] = id};
}

bool endsWithName(std::string_view qualified, std::string_view name) {
  if (name.empty() || !qualified.ends_with(name)) return false;
  qualified.remove_suffix(name.size());
  return qualified.empty() || qualified.ends_with("::");
}

std::optional<Type> findBuiltinType(std::string_view name) { return builtins().named(name); }

Type builtinType(std::string_view name) { return findBuiltinType(name).value(); }

Type integerType(std::uint64_t bytes, bool isSigned) {
  return {builtins(), integerId(bytes, isSigned)};
}

Type typeOfPtx(ptx::Type type) {
  if (type == ptx::Type::Pred) return builtinType("bool");
  if (type == ptx::Type::F32) return builtinType("float");
  if (type == ptx::Type::F64) return builtinType("double");
  // nvcc declares every integer register as bits, and most hold signed values.
  const bool isUnsigned = ptx::traitsOf(type).kind == ptx::TypeTraits::Class::Unsigned;
  return integerType(ptx::bytesOf(type), !isUnsigned && ptx::bytesOf(type) > 1);
}

}  // namespace ocelot::debugger
