// The preloaded library has this too, so it may need nothing but libc.
#pragma once

#include <elf.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace ocelot {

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

  // Whether a name of its dynamic section, such as a symbol or a library that it needs, contains
  // the text.
  bool mentions(std::string_view text) const;
  // The same for any of the texts, but only among the symbols that it uses from other objects. That
  // is far quicker where it defines many.
  bool imports(std::span<const std::string_view> texts) const;
  std::string_view soname() const;
  bool hasConstant(std::string_view text) const;

  std::span<const Elf64_Sym> dynamicSymbols() const;
  std::string_view nameOf(const Elf64_Sym& symbol) const { return dynamicString(symbol.st_name); }
  // Those of data, and those of calls.
  std::array<std::span<const Elf64_Rela>, 2> relocations() const;
  // Changes an aligned word of the object, even if it is read-only.
  void overwrite(const std::uint64_t& word, std::uint64_t value) const;
  // Only before its constructors have begun.
  void dropConstructorsAndDestructors() const;

 private:
  // The protection that the loader left on the page.
  int protectionOf(const char* page) const;
  // Null if the dynamic section has no such entry.
  const char* dynamicTable(Elf64_Sxword tag) const;
  std::string_view dynamicString(Elf64_Xword offset) const;
  const Elf64_Dyn* dynamicEntry(Elf64_Sxword tag) const;
  std::optional<Elf64_Xword> dynamicValue(Elf64_Sxword tag) const;
  std::span<const char> dynamicStrings() const;

  const char* name_ = "";
  std::uintptr_t base_ = 0;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace ocelot
