#include "ptx/syntax/index.h"

#include <algorithm>
#include <array>

#include "ptx/syntax/declaration.h"
#include "ptx/syntax/directives.h"

namespace ocelot::ptx::syntax {
namespace {

constexpr auto kFunctionDirectives = std::to_array<std::string_view>(
    {"abi_preserve", "abi_preserve_control", "blocksareclusters", "explicitcluster",
     "local_maxnreg", "maxclusterrank", "maxnctapersm", "maxnreg", "maxntid", "minnctapersm",
     "noreturn", "reqnctapercluster", "reqntid"});

class IndexParser {
 public:
  IndexParser(std::string_view text, std::string_view name) : scanner_(text, name, {text.data()}) {}

  Index parse() {
    if (!scanner_.acceptDotted("version")) scanner_.fail(".version at the start of PTX");
    parseVersion(scanner_, index_.header);
    if (!scanner_.acceptDotted("target")) scanner_.fail(".target");
    parseTarget(scanner_, index_.header);
    while (!scanner_.atEnd()) statement();
    std::ranges::stable_sort(index_.files, {}, &SourceFile::number);
    return std::move(index_);
  }

 private:
  void statement() {
    if (scanner_.accept(';')) return;
    if (scanner_.startsWith("@@DWARF")) return index_.annotations.push_back(scanner_.skipLine());
    const char* const start = scanner_.position();
    const std::string_view word = scanner_.acceptDotted();
    if (word == "target") return parseTarget(scanner_, index_.header);
    if (word == "address_size") return addressSize();
    if (word == "file") return index_.files.push_back(parseFile(scanner_));
    if (word == "loc") return static_cast<void>(parseLoc(scanner_));
    if (word == "section") return section(start);
    if (word == "pragma") return pragma(start);
    if (word == "alias") return alias();
    scanner_.rewind(start);
    declaration();
  }

  void addressSize() {
    const char* const start = scanner_.position();
    const std::uint32_t size = scanner_.expectCount("32 or 64");
    if (size != 32 && size != 64) scanner_.failAt(start, "32 or 64");
    index_.header.addressSize = size;
  }

  void section(const char* start) {
    std::string_view name = scanner_.acceptDotted();
    if (name.empty()) name = scanner_.expectName("a section's name");
    if (name == "debug_str") index_.debugStrings.push_back(scanner_.bookmark());
    const std::string_view block = scanner_.skipBlock();
    index_.annotations.emplace_back(start, block.data() + block.size());
  }

  void pragma(const char* start) {
    skipPragma(scanner_);
    index_.annotations.emplace_back(start, scanner_.position() + 1);
    scanner_.expect(';');
  }

  void alias() {
    const std::string_view name = declaredFunction();
    if (index_.functions[index_.symbols.at(name).index].hasBody) {
      scanner_.failAt(name.data(), "a function with no body");
    }
    scanner_.expect(',');
    index_.aliases.push_back({std::string(name), std::string(declaredFunction())});
    scanner_.expect(';');
  }

  std::string_view declaredFunction() {
    const std::string_view name = scanner_.acceptName();
    const auto symbol = index_.symbols.find(name);
    if (symbol == index_.symbols.end() || !symbol->second.isFunction) {
      scanner_.failAt(name.data(), "a declared function");
    }
    return name;
  }

  void declaration() {
    const Linkage linkage = parseLinkage(scanner_);
    if (scanner_.acceptDotted("entry")) return function({.isKernel = true, .linkage = linkage});
    if (scanner_.acceptDotted("func")) return function({.linkage = linkage});
    std::vector<Declaration> declarations = parseDeclarations(scanner_, linkage);
    if (declarations.empty()) scanner_.fail("a function, a variable or a directive");
    scanner_.expect(';');
    for (Declaration& declared : declarations) {
      const std::string_view name = declared.name;
      for (Variable& variable : expand(scanner_, std::move(declared))) {
        add(std::move(variable), name);
      }
    }
  }

  void function(Function function) {
    bool managed = false;
    if (scanner_.acceptDotted("attribute")) parseAttributes(scanner_, managed);
    if (!function.isKernel) function.signature.results = parseParameters(scanner_);
    const std::string_view name = scanner_.expectName("the function's name");
    function.name = name;
    function.signature.parameters = parseParameters(scanner_);
    BodyText body;
    std::size_t knownDirectives = 0;
    while (scanner_.peek() == '.') {
      functionDirective(function, body);
      if (!body.unknownDirective) knownDirectives = function.directives.size();
    }
    if (scanner_.peek() == '{') {
      function.hasBody = true;
      body.start = scanner_.bookmark();
      scanner_.skipBlock();
    } else if (!scanner_.accept(';')) {
      if (!body.unknownDirective) scanner_.fail("'{' or ';'");
      // A prototype needs no semicolon: that was the start of the next declaration.
      scanner_.rewind(body.unknownDirective);
      function.directives.resize(knownDirectives);
    }
    add(std::move(function), body, name);
  }

  void functionDirective(Function& function, BodyText& body) {
    const char* const start = scanner_.position();
    const std::string_view word = scanner_.acceptDotted();
    if (word == "loc") return static_cast<void>(parseLoc(scanner_));
    if (word == "pragma") {
      skipPragma(scanner_);
      return scanner_.expect(';');
    }
    if (word.empty()) scanner_.fail("a directive");
    const bool known = std::ranges::find(kFunctionDirectives, word) != kFunctionDirectives.end();
    if (!known && !body.unknownDirective) body.unknownDirective = start;
    Directive directive{std::string(word)};
    if (scanner_.peek() >= '0' && scanner_.peek() <= '9') {
      do {
        directive.values.push_back(scanner_.expectCount("a number"));
      } while (scanner_.accept(','));
    }
    function.directives.push_back(std::move(directive));
  }

  // The index of the symbol, which is `next` if it is new.
  std::uint32_t enter(std::string_view name, const char* where, bool isFunction, std::size_t next) {
    const Index::Symbol fresh{isFunction, static_cast<std::uint32_t>(next)};
    const Index::Symbol symbol = index_.symbols.try_emplace(name, fresh).first->second;
    if (symbol.isFunction != isFunction) failRedefined(where);
    return symbol.index;
  }

  void add(Variable variable, std::string_view written) {
    const std::string_view name =
        variable.name == written ? written : index_.rangeNames.emplace_front(variable.name);
    const std::uint32_t index = enter(name, written.data(), false, index_.variables.size());
    if (index == index_.variables.size()) return index_.variables.push_back(std::move(variable));
    if (variable.linkage == Linkage::Extern) return;
    Variable& known = index_.variables[index];
    // A variable may be declared ahead of its initial value, so that others can point to it.
    const bool repeated = known.initialBytes.empty() && !variable.initialBytes.empty();
    if (known.linkage != Linkage::Extern && !repeated) failRedefined(written.data());
    known = std::move(variable);
  }

  void add(Function function, BodyText body, std::string_view name) {
    const std::uint32_t index = enter(name, name.data(), true, index_.functions.size());
    if (index == index_.functions.size()) {
      index_.functions.push_back(std::move(function));
      index_.bodies.push_back(body);
    } else if (function.hasBody) {
      if (index_.functions[index].hasBody) failRedefined(name.data());
      index_.functions[index] = std::move(function);
      index_.bodies[index] = body;
    }
  }

  [[noreturn]] void failRedefined(const char* where) const {
    scanner_.failAt(where, "a name that is not defined yet");
  }

  Scanner scanner_;
  Index index_;
};

}  // namespace

Index parseIndex(std::string_view text, std::string_view name) {
  return IndexParser(text, name).parse();
}

}  // namespace ocelot::ptx::syntax
