#include "trace/locations/debug_info.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <span>

#include "support/diagnostics.h"

namespace ocelot::trace {
namespace {

struct Libdw {
  void* handle = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
  bool complete = handle != nullptr;

  void* find(const char* name) {
    void* function = complete ? dlsym(handle, name) : nullptr;
    complete = function != nullptr;
    return function;
  }

#define OCELOT_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
  OCELOT_IMPORT(dwfl_begin);
  OCELOT_IMPORT(dwfl_report_elf);
  OCELOT_IMPORT(dwfl_report_end);
  OCELOT_IMPORT(dwfl_module_addrname);
  OCELOT_IMPORT(dwfl_module_nextcu);
  OCELOT_IMPORT(dwarf_haspc);
  OCELOT_IMPORT(dwarf_getsrc_die);
  OCELOT_IMPORT(dwarf_lineno);
  OCELOT_IMPORT(dwarf_linesrc);
  OCELOT_IMPORT(dwarf_getscopes);
  OCELOT_IMPORT(dwarf_getscopes_die);
  OCELOT_IMPORT(dwarf_getsrcfiles);
  OCELOT_IMPORT(dwarf_filesrc);
  OCELOT_IMPORT(dwarf_tag);
  OCELOT_IMPORT(dwarf_attr_integrate);
  OCELOT_IMPORT(dwarf_formstring);
  OCELOT_IMPORT(dwarf_formudata);
#undef OCELOT_IMPORT
};

const Libdw& libdw() {
  static const Libdw library = [] {
    const Libdw loaded;
    if (!loaded.complete) printWarning("install libdw (libdw1) to see source lines of host code");
    return loaded;
  }();
  return library;
}

std::string textOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text =
      libdw().dwarf_formstring(libdw().dwarf_attr_integrate(&entry, name, &attribute));
  return text ? text : "";
}

Dwarf_Word numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  libdw().dwarf_formudata(libdw().dwarf_attr_integrate(&entry, name, &attribute), &number);
  return number;
}

std::string fullPath(Dwarf_Die& unit, const char* file) {
  if (!file) return {};
  const std::string folder = textOf(unit, DW_AT_comp_dir);
  return *file == '/' || folder.empty() ? file : folder + '/' + file;
}

// The inlined calls that contain the address, innermost first.
std::vector<Dwarf_Die> inlinedCalls(Dwarf_Die& unit, Dwarf_Addr address) {
  using Scopes = std::unique_ptr<Dwarf_Die, decltype(&std::free)>;
  Dwarf_Die* found = nullptr;
  if (libdw().dwarf_getscopes(&unit, address, &found) <= 0) return {};
  const Scopes lexical(found, &std::free);
  const int count = libdw().dwarf_getscopes_die(lexical.get(), &found);
  if (count <= 0) return {};
  const Scopes physical(found, &std::free);
  std::vector<Dwarf_Die> calls;
  for (Dwarf_Die& scope : std::span(physical.get(), count)) {
    if (libdw().dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
  }
  return calls;
}

// All but the last have their function.
std::vector<SourceLocation> linesAt(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Line* line = libdw().dwarf_getsrc_die(&unit, address);
  Dwarf_Files* files = nullptr;
  if (!line || libdw().dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  std::vector<SourceLocation> frames(1);
  frames[0].file = fullPath(unit, libdw().dwarf_linesrc(line, nullptr, nullptr));
  libdw().dwarf_lineno(line, &frames[0].line);
  for (Dwarf_Die& call : inlinedCalls(unit, address)) {
    const std::string mangled = textOf(call, DW_AT_linkage_name);
    frames.back().function = mangled.empty() ? textOf(call, DW_AT_name) : demangle(mangled);
    const char* file =
        libdw().dwarf_filesrc(files, numberOf(call, DW_AT_call_file), nullptr, nullptr);
    frames.push_back({fullPath(unit, file), static_cast<int>(numberOf(call, DW_AT_call_line))});
  }
  return frames;
}

}  // namespace

void DebugInfo::loadLibrary() { libdw(); }

DebugInfo::DebugInfo(const std::string& path, std::uintptr_t loadBias) {
  // libdw's standard search for debug information would ask debuginfod servers.
  static constexpr Dwfl_Callbacks kThisFileOnly{.find_debuginfo = [](auto...) { return -1; }};
  Dwfl* session = libdw().complete ? libdw().dwfl_begin(&kThisFileOnly) : nullptr;
  if (!session) return;
  module_ = libdw().dwfl_report_elf(session, path.c_str(), path.c_str(), -1, loadBias, true);
  libdw().dwfl_report_end(session, nullptr, nullptr);
}

std::vector<SourceLocation> DebugInfo::framesAt(std::uintptr_t address) const {
  if (!module_) return {};
  std::vector<SourceLocation> frames;
  // Every unit is tried, because clang writes no index of addresses.
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = nullptr;
  while (frames.empty() && (unit = libdw().dwfl_module_nextcu(module_, unit, &bias))) {
    if (libdw().dwarf_haspc(unit, address - bias) > 0) frames = linesAt(*unit, address - bias);
  }
  if (const char* symbol = libdw().dwfl_module_addrname(module_, address)) {
    if (frames.empty()) frames.emplace_back();
    frames.back().function = demangle(symbol);
  }
  return frames;
}

}  // namespace ocelot::trace
