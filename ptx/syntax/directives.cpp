#include "ptx/syntax/directives.h"

#include "ptx/syntax/tokens.h"

namespace ocelot::ptx::syntax {
namespace {

using namespace token;

constexpr auto kNameText = x3::raw[x3::lexeme[kName]];
constexpr auto kStringText = x3::raw[x3::lexeme[kString]];
constexpr auto kLabelText = x3::raw[x3::lexeme[kName | kDotted]];

// Where `grammar` does not match, the error says that `what` was expected.
template <typename Grammar>
auto required(const Scanner& scanner, std::string_view what, const Grammar& grammar) {
  const auto fail = [&scanner, what](auto& context) {
    scanner.failAt(x3::_attr(context).begin(), what);
  };
  return grammar | x3::raw[x3::eps][fail];
}

auto placeInto(const Scanner& scanner, Place& place) {
  return required(scanner, "a file number", x3::uint32[into(place.file)]) >>
         required(scanner, "a line number", x3::uint32[into(place.line)]) >>
         required(scanner, "a column number", x3::uint32[into(place.column)]);
}

// Compilers write the bytes of a file name beyond ASCII as octal escapes.
std::string unquote(std::string_view quoted) {
  std::string text;
  const auto append = [&](auto& context) { text += static_cast<char>(x3::_attr(context)); };
  const x3::uint_parser<unsigned, 8, 3, 3> octal;
  const auto escaped = '\\' >> (octal[append] | x3::char_('\\')[append] | x3::char_('"')[append]);
  const auto plain = (~x3::char_('\n'))[append];
  x3::parse(quoted.data() + 1, &quoted.back(), *(escaped | plain));
  return text;
}

}  // namespace

void parseVersion(Scanner& scanner, Header& header) {
  const auto version = x3::uint_[into(header.major)] >> '.' >> x3::uint_[into(header.minor)];
  scanner.match(required(scanner, "a version such as 9.0", x3::lexeme[version]));
}

void parseTarget(Scanner& scanner, Header& header) {
  const auto add = [&](auto& context) {
    const auto& name = x3::_attr(context);
    header.targets.emplace_back(name.begin(), name.end());
    x3::parse(name.begin(), name.end(),
              (x3::lit("sm_") | "compute_") >> x3::uint_[into(header.architecture)]);
  };
  scanner.match(required(scanner, "a target such as sm_90", kNameText[add]) % ',');
}

SourceFile parseFile(Scanner& scanner) {
  SourceFile file;
  std::string_view first, second;
  scanner.match(required(scanner, "a file number", x3::uint32[into(file.number)]) >>
                required(scanner, "a file name in quotes", kStringText[textInto(first)]) >>
                -kStringText[textInto(second)] >>
                *(',' >> required(scanner, "a time stamp or size", x3::lexeme[+kNamePart])));
  // With two strings, the first is the folder.
  file.path = unquote(second.empty() ? first : second);
  if (!second.empty() && !file.path.starts_with('/')) file.path = unquote(first) + '/' + file.path;
  return file;
}

Loc parseLoc(Scanner& scanner) {
  Loc loc;
  scanner.match(placeInto(scanner, loc.place));
  while (scanner.accept(',')) {
    if (scanner.acceptName("function_name")) {
      scanner.match(required(scanner, "a label", kLabelText[textInto(loc.functionLabel)]));
      if (scanner.accept('+')) loc.functionOffset = scanner.expectCount("an offset");
    } else if (scanner.acceptName("inlined_at")) {
      scanner.match(placeInto(scanner, loc.inlinedAt.emplace()));
    } else {
      scanner.fail("function_name or inlined_at");
    }
  }
  return loc;
}

void skipPragma(Scanner& scanner) {
  scanner.match(required(scanner, "a string", x3::lexeme[kString]) % ',');
}

}  // namespace ocelot::ptx::syntax
