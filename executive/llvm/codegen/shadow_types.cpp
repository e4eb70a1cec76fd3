#include "executive/llvm/codegen/shadow_types.h"

#include <dwarf.h>

#include <algorithm>
#include <string>

namespace ocelot::jit {
namespace {

using namespace ptx::debug;
using enum DataType::Kind;

constexpr unsigned kAddressBits = 64;

}  // namespace

LLVMMetadataRef ShadowTypes::operator[](TypeId id) {
  if (made_[id] == nullptr) made_[id] = make(id);
  return made_[id];
}

LLVMMetadataRef ShadowTypes::function(TypeId result, const std::vector<TypeId>& parameters) {
  std::vector<LLVMMetadataRef> all{(*this)[result]};
  for (const TypeId parameter : parameters) all.push_back((*this)[parameter]);
  return LLVMDIBuilderCreateSubroutineType(builder_, file_, all.data(), all.size(), LLVMDIFlagZero);
}

LLVMMetadataRef ShadowTypes::scopeOf(std::string_view& name) const {
  LLVMMetadataRef scope = nullptr;
  for (std::size_t end; (end = name.find("::")) < name.find_first_of("<(");) {
    scope = LLVMDIBuilderCreateNameSpace(builder_, scope, name.data(), end, 0);
    name.remove_prefix(end + 2);
  }
  return scope;
}

LLVMMetadataRef ShadowTypes::make(TypeId id) {
  const DataType& type = types_[id];
  const std::string& name = type.name;
  const auto basic = [&](LLVMDWARFTypeEncoding encoding) {
    return LLVMDIBuilderCreateBasicType(builder_, name.data(), name.size(), type.size * 8, encoding,
                                        LLVMDIFlagZero);
  };
  const auto qualified = [&](unsigned tag) {
    return LLVMDIBuilderCreateQualifiedType(builder_, tag, (*this)[type.target]);
  };
  const auto reference = [&](unsigned tag) {
    return LLVMDIBuilderCreateReferenceType(builder_, tag, (*this)[type.target]);
  };
  switch (type.kind) {
    case Void: return nullptr;
    case Bool: return basic(DW_ATE_boolean);
    case Signed: return basic(DW_ATE_signed);
    case Unsigned: return basic(DW_ATE_unsigned);
    case SignedChar: return basic(DW_ATE_signed_char);
    case UnsignedChar: return basic(DW_ATE_unsigned_char);
    case Float: return basic(DW_ATE_float);
    case Const: return qualified(DW_TAG_const_type);
    case Volatile: return qualified(DW_TAG_volatile_type);
    case Restrict: return qualified(DW_TAG_restrict_type);
    case Reference: return reference(DW_TAG_reference_type);
    case RvalueReference: return reference(DW_TAG_rvalue_reference_type);
    case Pointer:
      return LLVMDIBuilderCreatePointerType(builder_, (*this)[type.target], kAddressBits, 0, 0, "",
                                            0);
    case Typedef:
      return LLVMDIBuilderCreateTypedef(builder_, (*this)[type.target], name.data(), name.size(),
                                        file_, 0, nullptr, 0);
    case Array: {
      const auto count = static_cast<std::int64_t>(type.count);
      LLVMMetadataRef range =
          LLVMDIBuilderGetOrCreateSubrange(builder_, 0, count != 0 ? count : -1);
      return LLVMDIBuilderCreateArrayType(builder_, type.size * 8, 0, (*this)[type.target], &range,
                                          1);
    }
    case Function: return function(type.target, type.parameters);
    case Enum: return enumeration(type);
    case Struct:
    case Union: break;
  }
  records_.push_back(id);
  return LLVMDIBuilderCreateReplaceableCompositeType(builder_, DW_TAG_structure_type, "", 0,
                                                     nullptr, file_, 0, 0, type.size * 8, 0,
                                                     LLVMDIFlagZero, "", 0);
}

LLVMMetadataRef ShadowTypes::enumeration(const DataType& type) const {
  std::vector<LLVMMetadataRef> values;
  for (const Enumerator& enumerator : type.enumerators) {
    const std::string last = enumerator.name.substr(enumerator.name.rfind(':') + 1);
    values.push_back(
        LLVMDIBuilderCreateEnumerator(builder_, last.data(), last.size(), enumerator.value, 0));
  }
  std::string_view name = type.name;
  LLVMMetadataRef scope = scopeOf(name);
  return LLVMDIBuilderCreateEnumerationType(builder_, scope, name.data(), name.size(), file_, 0,
                                            type.size * 8, 0, values.data(), values.size(),
                                            nullptr);
}

LLVMMetadataRef ShadowTypes::record(TypeId id) {
  const DataType& type = types_[id];
  std::vector<LLVMMetadataRef> members;
  for (const Member& member : type.members) {
    if (member.type == kVoid) continue;
    const std::string& name = member.name;
    const std::uint64_t bit = member.offset * 8 + member.bitOffset;
    LLVMMetadataRef own = (*this)[member.type];
    members.push_back(
        member.isBase
            ? LLVMDIBuilderCreateInheritance(builder_, made_[id], own, bit, 0, LLVMDIFlagPublic)
        : member.bitSize != 0 ? LLVMDIBuilderCreateBitFieldMemberType(
                                    builder_, made_[id], name.data(), name.size(), file_, 0,
                                    member.bitSize, bit, 0, LLVMDIFlagZero, own)
                              : LLVMDIBuilderCreateMemberType(
                                    builder_, made_[id], name.data(), name.size(), file_, 0,
                                    types_[member.type].size * 8, 0, bit, LLVMDIFlagZero, own));
  }
  // Without it, LLVM would merge two records that turn out equal, and free one.
  const std::string key = std::to_string(id);
  const std::string& name = type.name;
  return type.kind == Union
             ? LLVMDIBuilderCreateUnionType(builder_, nullptr, name.data(), name.size(), file_, 0,
                                            type.size * 8, 0, LLVMDIFlagZero, members.data(),
                                            members.size(), 0, key.data(), key.size())
             : LLVMDIBuilderCreateStructType(builder_, nullptr, name.data(), name.size(), file_, 0,
                                             type.size * 8, 0, LLVMDIFlagZero, nullptr,
                                             members.data(), members.size(), 0, nullptr, key.data(),
                                             key.size());
}

void ShadowTypes::finish() {
  std::vector<LLVMMetadataRef> complete;
  // Members may bring in further records.
  while (complete.size() < records_.size()) complete.push_back(record(records_[complete.size()]));
  for (std::size_t i = 0; i < records_.size(); ++i) {
    LLVMMetadataReplaceAllUsesWith(made_[records_[i]], complete[i]);
  }
}

}  // namespace ocelot::jit
