#include "trace/debugger/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ptx/branches.h"
#include "ptx/program_file.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "trace/locations/library_code.h"

namespace ocelot::debugger {
namespace {

using ptx::Opcode;
using ptx::debug::Scope;

const SourceFile kNoFile{"", true};

constexpr std::size_t kLargestProgram = std::size_t{256} << 20;

// How far a breakpoint moves down to find code, and how far into the next function.
constexpr int kFurthestLine = 12, kFurthestFunction = 1;

// Reads the next number after blanks, or gives -1.
int takeNumber(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  int number = -1;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

}  // namespace

Function::Function(Module& module, std::size_t index)
    : module_(module),
      index_(index),
      declaration_(module.ptx().functions()[index]),
      body_(module.ptx().parseBody(index)) {
  try {
    if (module.debugInfo() != nullptr) scopes_ = module.debugInfo()->scopes(name(), body_);
  } catch (const Error& error) {
    printWarning(fmt::format("{} has no variables: {}", demangle(name()), error.what()));
  }
  const std::uint32_t last =
      body_.instructions.empty() ? kNone : body_.instructions.back().position;
  body_.instructions.push_back({.opcode = Opcode::Ret, .position = last});
  findBlocks();
  findPrologue();
  findPlaces();
  if (!scopes_.empty()) placeCallMarkers();
}

const std::vector<ptx::debug::SourceVariable>& Function::globals() const {
  if (!globals_) {
    globals_.emplace();
    if (module_.debugInfo() != nullptr) globals_ = module_.debugInfo()->globals(body_);
  }
  return *globals_;
}

void Function::findBlocks() {
  startsBlock_.assign(size() + 1, false);
  startsBlock_[0] = true;
  for (std::uint32_t i = 0; i < size(); ++i) {
    for (const std::uint32_t target : ptx::jumpTargets(body_, body_.instructions[i]))
      startsBlock_[target] = startsBlock_[i + 1] = true;
  }
}

// nvcc gives the code that fetches the parameters the function's own line, with no column.
void Function::findPrologue() {
  for (std::uint32_t i = 0; i < size() && (i == 0 || !startsBlock_[i]); ++i) {
    const std::uint32_t position = body_.instructions[i].position;
    if (position == kNone) return;
    if (body_.positions[position].line == 0 || body_.positions[position].column == 0) continue;
    afterPrologue_ = i;
    return;
  }
}

void Function::findPlaces() {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> known;
  for (std::uint32_t i = 0; i < size(); ++i) {
    const ptx::Instruction& instruction = body_.instructions[i];
    std::uint32_t scope = ptx::debug::scopeAt(scopes_, i);
    if (scope == kNone && !scopes_.empty()) scope = 0;
    const auto [entry, isNew] = known.try_emplace({instruction.position, scope}, chains_.size());
    chainOf_.push_back(entry->second);
    if (!isNew) continue;
    chains_.push_back(placesFromLines(instruction));
    if (scope != kNone) addInlinedCalls(chains_.back(), scope);
  }
}

// nvcc marks the line of an inlined call with a jump to the next instruction. If the caller is
// inlined too, and has no earlier code, that jump lies outside its scope.
void Function::placeCallMarkers() {
  for (std::uint32_t i = size() - 1; i-- > 0;) {
    if (ptx::jumpTargets(body_, body_.instructions[i]) != std::vector{i + 1}) continue;
    const Places &own = placesOf(i), &next = placesOf(i + 1);
    for (std::size_t level = own.size(); level < next.size(); ++level) {
      if (!next[level].hasLineOf(own.back()) || next[own.size() - 1].hasLineOf(own.back()))
        continue;
      Places outer(next.data(), next.data() + level + 1);
      chainOf_[i] = ptx::sizeOf(chains_);
      chains_.push_back(std::move(outer));
      break;
    }
  }
}

Places Function::placesFromLines(const ptx::Instruction& instruction) {
  const std::vector<SourceLocation> chain = module_.ptx().sourceChain(index_, body_, instruction);
  Places places;
  std::string calls;
  for (auto location = chain.rbegin(); location != chain.rend(); ++location) {
    const std::uint32_t instance = instances_.try_emplace(calls, instances_.size()).first->second;
    places.push_back({&module_.file(location->file), location->line,
                      places.empty() ? name() : location->function, instance});
    calls += fmt::format("{}:{}:{};", location->file, location->line, location->column);
  }
  if (places.empty()) places.push_back({&kNoFile, 0, name()});
  return places;
}

// With -G, only the scopes tell of inlined calls.
void Function::addInlinedCalls(Places& places, std::uint32_t scope) const {
  Places levels{places.back()};
  levels.back().scope = scope;
  for (; scope != kNone; scope = scopes_[scope].parent) {
    const Scope& call = scopes_[scope];
    if (call.kind != Scope::Kind::InlinedCall) continue;
    levels.back().function = call.linkageName.empty() ? call.name : call.linkageName;
    levels.back().instance = scope;
    levels.push_back(
        {&module_.file(call.callFile), static_cast<int>(call.callLine), name(), 0, call.parent});
  }
  std::ranges::reverse(levels);
  if (levels.size() >= places.size()) {
    places = std::move(levels);
  } else {
    places.front().scope = levels.front().scope;
  }
}

bool Function::isStatement(std::uint32_t instruction) const {
  const std::uint32_t position = body_.instructions[instruction].position;
  return instruction >= afterPrologue_ && position != kNone && body_.positions[position].line != 0;
}

std::string_view Function::calleeOf(std::uint32_t index) const {
  const ptx::Instruction& instruction = body_.instructions[index];
  if (instruction.opcode != Opcode::Call) return {};
  const ptx::Operand& callee = instruction.operands[1];
  return callee.kind == ptx::Operand::Kind::Symbol ? body_.symbols[callee.index]
                                                   : std::string_view();
}

Module::Module(std::string text) : ptx_(std::move(text), "the PTX") {
  try {
    debugInfo_ = std::make_unique<ptx::debug::DebugInfo>(ptx_);
  } catch (const Error& error) {
    printWarning(fmt::format("a module has no variables: {}", error.what()));
  }
  types_.emplace(debugInfo_ ? debugInfo_->types() : ptx::debug::TypeTable{});
  for (const ptx::SourceFile& file : ptx_.files())
    files_[file.number] = {file.path, trace::isLibraryFile(file.path)};
  for (std::size_t index = 0; index < ptx_.functions().size(); ++index) {
    if (ptx_.functions()[index].hasBody) functions_[ptx_.functions()[index].name].first = index;
  }
}

Function* Module::function(std::string_view name) {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return nullptr;
  auto& [index, function] = found->second;
  if (!function) function = std::make_unique<Function>(*this, index);
  return function.get();
}

const SourceFile& Module::file(std::uint32_t number) const {
  const auto found = files_.find(number);
  return found != files_.end() ? file(found->second.path) : kNoFile;
}

const SourceFile& Module::file(const std::string& path) const {
  for (const auto& [number, file] : files_) {
    if (file.path == path) return file;
  }
  return kNoFile;
}

std::vector<const SourceFile*> Module::filesNamed(std::string_view name) const {
  const std::string suffix = '/' + normalPath(std::string(name));
  const std::string whole = normalPath(absolutePath(std::string(name)));
  std::vector<const SourceFile*> found;
  for (const auto& [number, file] : files_) {
    const std::string path = normalPath(file.path);
    if (path == whole || ('/' + path).ends_with(suffix)) found.push_back(&file);
  }
  return found;
}

// Far quicker than parsing every body.
void Module::indexLines() const {
  constexpr std::string_view kDirective = ".loc";
  lines_.emplace();
  std::map<int, const SourceFile*> files;
  std::string_view text = ptx_.text();
  for (std::size_t at; (at = text.find(kDirective)) != text.npos;) {
    text.remove_prefix(at + kDirective.size());
    const int number = takeNumber(text), line = takeNumber(text), column = takeNumber(text);
    if (number < 0 || line <= 0) continue;
    const SourceFile*& known = files[number];
    if (known == nullptr) known = &file(number);
    (*lines_)[{known, line}] |= column == 0;
  }
  if (!debugInfo_) return;
  for (const auto& [number, line] : debugInfo_->inlinedCalls())
    lines_->try_emplace({&file(number), static_cast<int>(line)}, false);
}

int Module::lineWithCode(const SourceFile& file, int line) const {
  if (!lines_) indexLines();
  const auto next = lines_->lower_bound({&file, line});
  if (next == lines_->end() || next->first.first != &file) return 0;
  const int found = next->first.second;
  return found - line <= (next->second ? kFurthestFunction : kFurthestLine) ? found : 0;
}

Module& Symbols::add(std::string_view text) {
  for (const std::unique_ptr<Module>& module : modules_) {
    if (module->ptx().text() == text) return *module;
  }
  return *modules_.emplace_back(std::make_unique<Module>(std::string(text)));
}

void Symbols::addFile(const std::string& path) {
  try {
    for (const auto& texts : ptx::readPrograms(path, kLargestProgram)) {
      for (const ptx::PtxText& text : texts) add(text.text);
    }
  } catch (const Error&) {
    // Its breakpoints stay pending until their code runs.
  }
}

std::string shortName(std::string_view mangled) {
  std::string name = KernelName(mangled).instantiated;
  // A template's name starts with its result.
  const std::string head = name.substr(0, name.find("operator"));
  for (std::size_t end = 0, space;
       (space = findOutsideBrackets(std::string_view(head).substr(end), ' ')) != head.npos;) {
    name.erase(0, space + 1);
    end += space + 1;
  }
  // nvcc puts static functions into a namespace of its own.
  if (name.starts_with("_INTERNAL_") && contains(name, "::")) name.erase(0, name.find("::") + 2);
  return printable(name, 160);
}

}  // namespace ocelot::debugger
