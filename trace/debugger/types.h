// The types of expressions: those of the program's source, and those that the user's make of them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "ptx/debug/types.h"
#include "ptx/type.h"

namespace ocelot::debugger {

using ptx::debug::DataType;
using ptx::debug::Member;
using ptx::debug::TypeId;
using TypeKind = DataType::Kind;

class Types;

class Type {
 public:
  Type();  // void
  Type(Types& table, TypeId id) : table_(&table), id_(id) {}

  // These look through typedefs and qualifiers.
  const DataType& info() const;
  TypeKind kind() const { return info().kind; }
  std::uint64_t size() const { return info().size; }
  Type target() const { return related(info().target); }
  Type stripped() const;

  Type related(TypeId id) const { return {*table_, id}; }
  Type pointer() const;
  Type array(std::uint64_t count) const;
  std::string spelling() const;

  bool isSigned() const;
  bool isInteger() const;  // Also bool, characters and enumerations.
  bool isCharacter() const;
  bool isNumber() const { return isInteger() || kind() == TypeKind::Float; }
  bool isReference() const;
  bool isRecord() const { return kind() == TypeKind::Struct || kind() == TypeKind::Union; }

 private:
  Types* table_;
  TypeId id_;
};

class Types {
 public:
  explicit Types(ptx::debug::TypeTable table);
  Types(const Types&) = delete;

  const ptx::debug::TypeTable& table() const { return table_; }
  // A struct, union, enumeration or typedef, with or without its namespaces.
  std::optional<Type> named(std::string_view name);
  bool hasSourceTypes() const { return table_.size() > derived_.size() + 1; }
  Type derive(TypeKind kind, TypeId target, std::uint64_t count);

 private:
  ptx::debug::TypeTable table_;  // It never moves.
  std::map<std::tuple<TypeKind, TypeId, std::uint64_t>, TypeId> derived_;
};

// Whether "a::b::c" is the name, or ends with it after a "::".
bool endsWithName(std::string_view qualified, std::string_view name);

// By the usual spelling, such as "unsigned long". Also uint3, size_t and int8_t to uint64_t.
std::optional<Type> findBuiltinType(std::string_view name);
Type builtinType(std::string_view name);
Type integerType(std::uint64_t bytes, bool isSigned);
Type typeOfPtx(ptx::Type type);

}  // namespace ocelot::debugger
