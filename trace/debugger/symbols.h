// What PTX says of its source: for each instruction the line, the inlined calls and the scope.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ptx/debug/debug_info.h"
#include "trace/debugger/types.h"

namespace ocelot::debugger {

using ptx::debug::kNone;

struct SourceFile {
  std::string path;        // Empty if there is no line information.
  bool isLibrary = false;  // Stepping passes over the toolkit's headers, and code with no lines.
};

// One level of an instruction's place in the source: a function, or one that is inlined there.
struct Place {
  const SourceFile* file;
  int line = 0;
  std::string function;  // Mangled, if that is known.
  // Tells one inlined call from another. 0 in the function itself.
  std::uint32_t instance = 0;
  std::uint32_t scope = kNone;  // The innermost at this level.

  bool hasLineOf(const Place& other) const { return file == other.file && line == other.line; }
};
using Places = std::vector<Place>;  // The outermost first. Never empty.

class Module;

class Function {
 public:
  Function(Module& module, std::size_t index);

  Module& module() const { return module_; }
  const std::string& name() const { return declaration_.name; }
  bool isKernel() const { return declaration_.isKernel; }
  // It ends with the `ret` that every body implies.
  const ptx::Body& body() const { return body_; }
  std::uint32_t size() const { return ptx::sizeOf(body_.instructions); }
  const std::vector<ptx::debug::Scope>& scopes() const { return scopes_; }
  const std::vector<ptx::debug::SourceVariable>& globals() const;

  const Places& placesOf(std::uint32_t instruction) const { return chains_[chainOf_[instruction]]; }
  // Whether the instruction has a line of its own, and the parameters have their values there.
  bool isStatement(std::uint32_t instruction) const;
  std::uint32_t afterPrologue() const { return afterPrologue_; }
  bool startsBlock(std::uint32_t instruction) const { return startsBlock_[instruction]; }
  // The function that the instruction calls by name, or nothing.
  std::string_view calleeOf(std::uint32_t instruction) const;

 private:
  void findBlocks();
  void findPrologue();
  void findPlaces();
  void placeCallMarkers();
  Places placesFromLines(const ptx::Instruction& instruction);
  void addInlinedCalls(Places& places, std::uint32_t scope) const;

  Module& module_;
  const std::size_t index_;
  const ptx::Function& declaration_;
  ptx::Body body_;
  std::vector<ptx::debug::Scope> scopes_;
  mutable std::optional<std::vector<ptx::debug::SourceVariable>> globals_;
  std::vector<Places> chains_;
  std::vector<std::uint32_t> chainOf_;
  std::vector<bool> startsBlock_;
  std::map<std::string, std::uint32_t> instances_;
  std::uint32_t afterPrologue_ = 0;
};

class Module {
 public:
  // Throws Error.
  explicit Module(std::string text);

  const ptx::Module& ptx() const { return ptx_; }
  const ptx::debug::DebugInfo* debugInfo() const { return debugInfo_.get(); }
  Types& types() { return *types_; }
  // Null unless the module defines it.
  Function* function(std::string_view name);

  const SourceFile& file(std::uint32_t number) const;
  const SourceFile& file(const std::string& path) const;
  // Those of its files that the user's name for one, which may lack folders, stands for.
  std::vector<const SourceFile*> filesNamed(std::string_view name) const;
  // The line, or else a following one with code in the same function. 0 if there is none.
  int lineWithCode(const SourceFile& file, int line) const;

 private:
  void indexLines() const;

  ptx::Module ptx_;
  std::unique_ptr<ptx::debug::DebugInfo> debugInfo_;
  std::optional<Types> types_;
  std::map<std::uint32_t, SourceFile> files_;
  std::map<std::string_view, std::pair<std::size_t, std::unique_ptr<Function>>> functions_;
  // For each line with code: whether a function starts there.
  mutable std::optional<std::map<std::pair<const SourceFile*, int>, bool>> lines_;
};

// All the modules that the debugger has seen. None is ever dropped.
class Symbols {
 public:
  Module& add(std::string_view text);
  // Those of a program. It may have none, or be too large to be worth reading.
  void addFile(const std::string& path);
  const std::vector<std::unique_ptr<Module>>& modules() const { return modules_; }

 private:
  std::vector<std::unique_ptr<Module>> modules_;
};

// "ns::scan<int>"
std::string shortName(std::string_view mangled);

}  // namespace ocelot::debugger
