#include "ptx/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "ptx/float_mode.h"
#include "ptx/limits.h"
#include "ptx/syntax/body_parser.h"
#include "ptx/syntax/debug_strings.h"
#include "ptx/syntax/index.h"
#include "support/text.h"

namespace ocelot::ptx {
namespace {

// Without the mark that editors put in front and the NULs that fatbins put behind, and with an LF
// in each line end.
std::string normalised(std::string text) {
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.resize(text.find_last_not_of('\0') + 1);
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos; ++at) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

}  // namespace

struct Module::Contents {
  std::string text, name;
  syntax::Index index;
  std::once_flag stringsRead;
  syntax::DebugStrings strings;

  std::string_view inlinedName(const Position& position) {
    std::call_once(stringsRead, [&] {
      try {
        for (const syntax::Bookmark& section : index.debugStrings) {
          syntax::Scanner scanner(text, name, section);
          strings.append(scanner);
        }
      } catch (const ParseError& error) {
        printWarning(fmt::format("some inlined functions will have no name: {}", error.what()));
      }
    });
    return strings.at(position.functionLabel, position.functionOffset);
  }

  std::string pathOf(std::uint32_t file) const {
    const auto found = std::ranges::lower_bound(index.files, file, {}, &SourceFile::number);
    return found != index.files.end() && found->number == file ? found->path : std::string();
  }
};

Module::Module(std::string text, std::string name)
    : contents_(new Contents{normalised(std::move(text)), std::move(name)}) {
  if (contents_->text.size() > kMostTextBytes) {
    throw ParseError(fmt::format("{}:1:1: expected at most {} bytes of PTX, found {}",
                                 contents_->name, kMostTextBytes, contents_->text.size()));
  }
  const DefaultFloatMode mode;
  contents_->index = syntax::parseIndex(contents_->text, contents_->name);
}

Module::~Module() = default;

const std::string& Module::name() const { return contents_->name; }
const std::string& Module::text() const { return contents_->text; }
const Header& Module::header() const { return contents_->index.header; }
const std::vector<Variable>& Module::variables() const { return contents_->index.variables; }
const std::vector<Function>& Module::functions() const { return contents_->index.functions; }
const std::vector<Alias>& Module::aliases() const { return contents_->index.aliases; }
const std::vector<SourceFile>& Module::files() const { return contents_->index.files; }

const std::vector<std::string_view>& Module::annotations() const {
  return contents_->index.annotations;
}

Body Module::parseBody(std::size_t function, Outline* outline) const {
  const Function& declared = functions().at(function);
  if (!declared.hasBody) {
    throw ParseError(
        fmt::format("{}: {} is declared but not defined", name(), demangle(declared.name)));
  }
  const syntax::BodyText& body = contents_->index.bodies[function];
  syntax::Scanner scanner(contents_->text, name(), body.start);
  if (body.unknownDirective) scanner.failAt(body.unknownDirective, "a directive of PTX 9.0");
  const DefaultFloatMode mode;
  return syntax::parseBody(scanner, contents_->index, declared, outline);
}

std::vector<SourceLocation> Module::sourceChain(std::size_t function, const Body& body,
                                                const Instruction& instruction) const {
  std::vector<SourceLocation> chain;
  std::uint32_t at = instruction.position;
  // Line 0 marks code that the compiler moved or made up; the line before is the best guess.
  while (at != Instruction::kNone && body.positions[at].line == 0) --at;
  for (; at != Instruction::kNone; at = body.positions[at].inlinedAt) {
    const Position& position = body.positions[at];
    std::string path = contents_->pathOf(position.file);
    if (path.empty() || position.line == 0) continue;
    const bool inlined = position.inlinedAt != Instruction::kNone;
    chain.push_back(
        {std::move(path), static_cast<int>(position.line), static_cast<int>(position.column),
         demangle(inlined ? contents_->inlinedName(position) : functions()[function].name),
         chain.empty() ? "" : "inlined at"});
  }
  return chain;
}

}  // namespace ocelot::ptx
