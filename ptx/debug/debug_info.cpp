#include "ptx/debug/debug_info.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>

#include "ptx/debug/locator.h"
#include "ptx/debug/type_reader.h"

namespace ocelot::ptx::debug {
namespace {

constexpr std::uint64_t kLargestConstant = 1 << 16;

// Gives the errors of `read` their subject.
template <class Read>
auto reading(std::string_view subject, Read read) {
  try {
    return read();
  } catch (const ParseError&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the debug information of {}: {}", subject, error.what()));
  }
}

}  // namespace

struct DebugInfo::Contents {
  const Module& module;
  const Sections sections = assembleSections(module);
  const Entries entries{sections};
  const TypeReader types{entries};
  SymbolSpaces symbols;
  std::vector<const Entry*> globals;
  // By the label at their start. A static function's name in PTX need not be its linkage name.
  std::map<std::string_view, const Entry*> functions;

  void index() {
    for (const Variable& variable : module.variables()) symbols[variable.name] = variable.space;
    for (const Entry& entry : entries.all()) {
      const Attribute* const start = Entries::own(entry, DW_AT_low_pc);
      if (entry.tag == DW_TAG_subprogram && start != nullptr) functions[start->text] = &entry;
      if (entry.tag != DW_TAG_variable || entry.parent == kNone) continue;
      const std::uint32_t within = entries[entry.parent].tag;
      const bool isVirtualTable = entries.text(entry, DW_AT_name).starts_with("_ZT");
      if ((within == DW_TAG_compile_unit || within == DW_TAG_namespace) && !isVirtualTable) {
        globals.push_back(&entry);
      }
    }
  }

  std::uint32_t number(const Entry& entry, std::uint32_t name) const {
    return static_cast<std::uint32_t>(entries.number(entry, name));
  }

  SourceVariable readVariable(const Entry& entry, const Locator& locator) const {
    SourceVariable variable{demangle(entries.text(entry, DW_AT_name)), types.typeOf(entry),
                            entry.tag == DW_TAG_formal_parameter, number(entry, DW_AT_decl_file),
                            number(entry, DW_AT_decl_line)};
    const std::uint64_t size = types.table()[variable.type].size;
    if (const Attribute* const location = entries.find(entry, DW_AT_location)) {
      variable.locations = locator.locationsOf(*location);
    } else if (const Attribute* const value = entries.find(entry, DW_AT_const_value)) {
      Location& constant = variable.locations.emplace_back(
          constantLocation(value->value, value->kind == Attribute::Kind::Signed, size));
      if (value->kind == Attribute::Kind::Block) {
        constant.bytes.assign(value->text.begin(), value->text.end());
      }
    }
    std::erase_if(variable.locations, [&](Location& location) {
      if (location.kind != Location::Kind::Constant) return false;
      const std::uint64_t wanted = location.pieceSize != 0 ? location.pieceSize : size;
      location.bytes.resize(std::min(wanted, kLargestConstant));
      return wanted > kLargestConstant;
    });
    return variable;
  }

  Scope readHeading(const Entry& entry) const {
    if (entry.tag == DW_TAG_lexical_block) return {};
    Scope scope{entry.tag == DW_TAG_subprogram ? Scope::Kind::Function : Scope::Kind::InlinedCall};
    scope.name = demangle(entries.text(entry, DW_AT_name));
    scope.linkageName = entries.text(entry, DW_AT_MIPS_linkage_name);
    if (scope.linkageName.empty()) scope.linkageName = entries.text(entry, DW_AT_linkage_name);
    scope.result = types.typeOf(entry);
    scope.file = number(entry, DW_AT_decl_file);
    scope.line = number(entry, DW_AT_decl_line);
    scope.callFile = number(entry, DW_AT_call_file);
    scope.callLine = number(entry, DW_AT_call_line);
    return scope;
  }

  void readScope(const Entry& entry, std::uint32_t parent, const Locator& locator,
                 std::vector<Scope>& scopes) const {
    const std::uint32_t self = sizeOf(scopes);
    scopes.push_back(readHeading(entry));
    scopes[self].parent = parent;
    scopes[self].ranges = parent == kNone ? std::vector<Range>(1) : locator.rangesOf(entry);
    for (const std::uint32_t index : entry.children) {
      const Entry& child = entries[index];
      if (child.tag == DW_TAG_variable || child.tag == DW_TAG_formal_parameter) {
        scopes[self].variables.push_back(readVariable(child, locator));
      } else if (child.tag == DW_TAG_lexical_block || child.tag == DW_TAG_inlined_subroutine) {
        readScope(child, self, locator, scopes);
      }
    }
  }
};

DebugInfo::DebugInfo(const Module& module)
    : contents_(reading(module.name(), [&] { return new Contents{module}; })) {
  contents_->index();
}

DebugInfo::~DebugInfo() = default;

const TypeTable& DebugInfo::types() const { return contents_->types.table(); }

std::vector<SourceVariable> DebugInfo::globals(const Body& body) const {
  return reading(contents_->module.name(), [&] {
    const Locator locator(contents_->sections, contents_->symbols, body);
    std::vector<SourceVariable> variables;
    for (const Entry* const entry : contents_->globals) {
      variables.push_back(contents_->readVariable(*entry, locator));
    }
    return variables;
  });
}

std::vector<Scope> DebugInfo::scopes(std::string_view function, const Body& body) const {
  std::vector<Scope> scopes;
  for (const Label& label : body.labels) {
    const auto found = contents_->functions.find(label.name);
    if (found == contents_->functions.end()) continue;
    const Locator locator(contents_->sections, contents_->symbols, body);
    reading(demangle(function),
            [&] { contents_->readScope(*found->second, kNone, locator, scopes); });
    break;
  }
  return scopes;
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> DebugInfo::inlinedCalls() const {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> calls;
  for (const Entry& entry : contents_->entries.all()) {
    if (entry.tag != DW_TAG_inlined_subroutine) continue;
    calls.emplace_back(contents_->number(entry, DW_AT_call_file),
                       contents_->number(entry, DW_AT_call_line));
  }
  return calls;
}

// PTX has no lists of ranges, so a scope in several parts covers the code between them too, and
// may overlap its siblings. The shorter of those is the right one.
std::uint32_t scopeAt(const std::vector<Scope>& scopes, std::uint32_t instruction) {
  std::uint32_t best = kNone, shortest = kNone;
  for (std::uint32_t i = 0; i < scopes.size(); ++i) {
    for (const Range& range : scopes[i].ranges) {
      if (!range.contains(instruction) || range.end - range.begin > shortest) continue;
      best = i;
      shortest = range.end - range.begin;
    }
  }
  return best;
}

}  // namespace ocelot::ptx::debug
