#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace ocelot::preload {

// The executable or a shared object, as the dynamic loader has mapped it.
class LoadedObject {
 public:
  static LoadedObject executable();
  static std::optional<LoadedObject> containing(const void* address);

  bool isExecutable() const { return *name_ == '\0'; }
  // For messages.
  const char* name() const;
  // Where to open its file.
  const char* path() const;
  std::span<const Elf64_Phdr> segments() const { return segments_; }
  char* at(Elf64_Addr fileAddress) const { return reinterpret_cast<char*>(base_ + fileAddress); }
  bool contains(const void* address) const;

  // Whether a name of its dynamic section, such as a symbol that it imports, contains the text.
  bool mentions(std::string_view text) const;
  bool hasSoname(std::string_view soname) const;
  bool hasConstant(std::string_view text) const;

 private:
  std::optional<Elf64_Xword> dynamicValue(Elf64_Sxword tag) const;
  std::span<const char> dynamicStrings() const;

  const char* name_ = "";
  std::uintptr_t base_ = 0;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace ocelot::preload
