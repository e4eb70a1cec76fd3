#pragma once

#include <llvm-c/DebugInfo.h>

#include <string_view>
#include <vector>

#include "ptx/debug/types.h"

namespace ocelot::jit {

// Describes the types of a module's source to LLVM.
class ShadowTypes {
 public:
  ShadowTypes(LLVMDIBuilderRef builder, LLVMMetadataRef file, const ptx::debug::TypeTable& types)
      : builder_(builder), file_(file), types_(types), made_(types.size()) {}

  // Null for void.
  LLVMMetadataRef operator[](ptx::debug::TypeId id);
  LLVMMetadataRef function(ptx::debug::TypeId result,
                           const std::vector<ptx::debug::TypeId>& parameters);
  // Takes the qualifiers off a name, and gives them as namespaces.
  LLVMMetadataRef scopeOf(std::string_view& name) const;
  // Fills in the structs, which may refer to each other. Nothing that was given stays valid.
  void finish();

 private:
  LLVMMetadataRef make(ptx::debug::TypeId id);
  LLVMMetadataRef enumeration(const ptx::debug::DataType& type) const;
  LLVMMetadataRef record(ptx::debug::TypeId id);

  LLVMDIBuilderRef builder_;
  LLVMMetadataRef file_;
  const ptx::debug::TypeTable& types_;
  std::vector<LLVMMetadataRef> made_;
  std::vector<ptx::debug::TypeId> records_;  // Placeholders stand for these.
};

}  // namespace ocelot::jit
