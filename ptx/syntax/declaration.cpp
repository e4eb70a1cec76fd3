#include "ptx/syntax/declaration.h"

#include <fmt/core.h>

#include <bit>

#include "ptx/limits.h"
#include "ptx/syntax/constant.h"
#include "ptx/syntax/initializer.h"

namespace ocelot::ptx::syntax {
namespace {

std::optional<Space> acceptSpace(Scanner& scanner) {
  using enum Space;
  for (const Space space : {Param, Reg, Global, Shared, Local, Const, Tex}) {
    if (scanner.acceptDotted(nameOf(space))) return space;
  }
  return std::nullopt;
}

std::uint32_t parseAlignment(Scanner& scanner) {
  const char* const start = scanner.position();
  const std::uint32_t alignment = scanner.expectCount("an alignment");
  if (!std::has_single_bit(alignment)) scanner.failAt(start, "a power of two");
  return alignment;
}

std::string parsePointerAttributes(Scanner& scanner) {
  std::string text = ".ptr";
  if (const auto space = acceptSpace(scanner)) text += fmt::format(" .{}", nameOf(*space));
  if (scanner.acceptDotted("align")) text += fmt::format(" .align {}", parseAlignment(scanner));
  return text;
}

// Everything between the state space and the name.
Variable parseQualifiers(Scanner& scanner, Space space) {
  Variable variable{.space = space};
  std::optional<Type> type;
  std::optional<std::uint32_t> alignment;
  // The bank of `.const[2]`, from before PTX 2.2.
  if (space == Space::Const && scanner.accept('[')) {
    scanner.expectCount("a bank");
    scanner.expect(']');
  }
  while (scanner.peek() == '.' || !type) {
    const std::string_view word = scanner.acceptDotted();
    if (word == "align") {
      alignment = parseAlignment(scanner);
    } else if (word == "v2" || word == "v4") {
      variable.vectorLength = word[1] - '0';
    } else if (word == "attribute") {
      variable.attributes = parseAttributes(scanner, variable.managed);
    } else if (word == "ptr") {
      variable.attributes = parsePointerAttributes(scanner);
    } else if (type) {
      scanner.failAtDotted(word, "a name");
    } else if (type = typeNamed(word); !type) {
      scanner.failAtDotted(word, "a type");
    }
  }
  variable.type = *type;
  variable.size = std::uint64_t{bytesOf(*type)} * variable.vectorLength;
  variable.alignment = alignment.value_or(static_cast<std::uint32_t>(variable.size));
  return variable;
}

// Multiplies the variable's size by them.
std::vector<std::uint64_t> parseDimensions(Scanner& scanner, Variable& variable) {
  std::vector<std::uint64_t> dimensions;
  while (variable.space != Space::Reg && scanner.accept('[')) {
    const char* const start = scanner.position();
    if (dimensions.size() == kMostDimensions) {
      scanner.fail(fmt::format("at most {} dimensions", kMostDimensions));
    }
    const std::uint64_t length = scanner.peek() == ']' ? 0 : parseInteger(scanner, "a length");
    if (length == 0 && !dimensions.empty()) scanner.failAt(start, "a length of at least 1");
    if (length > kMostVariableBytes / variable.size) {
      scanner.failAt(start, fmt::format("an array of at most {} bytes", kMostVariableBytes));
    }
    if (length != 0) variable.size *= length;
    dimensions.push_back(length);
    scanner.expect(']');
  }
  variable.isArray = !dimensions.empty();
  if (variable.isArray && dimensions.front() == 0) variable.size = 0;
  return dimensions;
}

Declaration parseDeclarator(Scanner& scanner, Variable qualified) {
  Declaration declaration{std::move(qualified), scanner.expectName("a name")};
  Variable& variable = declaration.variable;
  variable.name = declaration.name;
  if (scanner.accept('<')) {
    declaration.count = scanner.expectCount("a count");
    scanner.expect('>');
    return declaration;
  }
  const std::vector<std::uint64_t> dimensions = parseDimensions(scanner, variable);
  const bool takesValue = variable.space == Space::Global || variable.space == Space::Const;
  if (takesValue && scanner.accept('=')) parseInitializer(scanner, dimensions, variable);
  return declaration;
}

}  // namespace

Linkage parseLinkage(Scanner& scanner) {
  using enum Linkage;
  for (const Linkage linkage : {Visible, Extern, Weak, Common}) {
    if (scanner.acceptDotted(nameOf(linkage))) return linkage;
  }
  return Internal;
}

std::vector<Declaration> parseDeclarations(Scanner& scanner, Linkage linkage) {
  std::vector<Declaration> declarations;
  const char* const start = scanner.position();
  // Old compilers wrote the alignment first.
  const std::uint32_t alignment = scanner.acceptDotted("align") ? parseAlignment(scanner) : 0;
  const auto space = acceptSpace(scanner);
  if (!space) {
    scanner.rewind(start);
    return declarations;
  }
  Variable qualified = parseQualifiers(scanner, *space);
  qualified.linkage = linkage;
  if (alignment) qualified.alignment = alignment;
  do {
    declarations.push_back(parseDeclarator(scanner, qualified));
  } while (scanner.accept(','));
  return declarations;
}

std::vector<Variable> expand(Scanner& scanner, Declaration declaration) {
  std::vector<Variable> variables;
  if (!declaration.count) {
    variables.push_back(std::move(declaration.variable));
    return variables;
  }
  scanner.imply(*declaration.count * (sizeof(Variable) + declaration.name.size()));
  variables.assign(*declaration.count, declaration.variable);
  for (std::size_t i = 0; i < variables.size(); ++i) variables[i].name += std::to_string(i);
  return variables;
}

std::vector<Variable> parseParameters(Scanner& scanner) {
  std::vector<Variable> parameters;
  if (!scanner.accept('(') || scanner.accept(')')) return parameters;
  do {
    const bool inRegister = scanner.acceptDotted("reg");
    if (!inRegister && !scanner.acceptDotted("param")) scanner.fail(".param or .reg");
    Variable parameter = parseQualifiers(scanner, inRegister ? Space::Reg : Space::Param);
    parameter.name = scanner.expectName("a parameter's name");
    parseDimensions(scanner, parameter);
    parameters.push_back(std::move(parameter));
  } while (scanner.accept(','));
  if (!scanner.accept(')')) scanner.fail("',' or ')'");
  return parameters;
}

std::string parseAttributes(Scanner& scanner, bool& managed) {
  std::string text;
  scanner.expect('(');
  do {
    if (scanner.acceptDotted("managed")) {
      managed = true;
      continue;
    }
    if (!scanner.acceptDotted("unified")) scanner.fail(".managed or .unified");
    scanner.expect('(');
    const std::uint64_t high = parseInteger(scanner, "an identifier's upper half");
    scanner.expect(',');
    const std::uint64_t low = parseInteger(scanner, "an identifier's lower half");
    scanner.expect(')');
    text = fmt::format(".attribute(.unified({}, {}))", high, low);
  } while (scanner.accept(','));
  scanner.expect(')');
  return text;
}

}  // namespace ocelot::ptx::syntax
