#include "trace/debugger/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/debugger/formatting.h"

namespace ocelot::debugger {
namespace {

constexpr std::string_view kOperators[] = {"<<=", ">>=", "->", "++", "--", "<<", ">>",
                                           "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                           "-=",  "*=",  "/=", "%=", "&=", "|=", "^="};
constexpr std::string_view kSingleOperators = "+-*/%&|^~!<>=?:.,@()[]";

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isNamePart(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

std::size_t nameLength(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    if (text.substr(length, 2) == "::") {
      length += 2;
    } else if (isNamePart(text[length])) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

std::size_t numberLength(std::string_view text) {
  const std::string_view exponents = lowerCase(text.substr(0, 2)) == "0x" ? "pP" : "eE";
  std::size_t length = 1;
  while (length < text.size() && (isNamePart(text[length]) || text[length] == '.' ||
                                  (contains("+-", text.substr(length, 1)) &&
                                   contains(exponents, text.substr(length - 1, 1))))) {
    ++length;
  }
  return length;
}

// One character, or else a name that gdb's users would quote.
Token takeQuoted(std::string_view& text) {
  const std::size_t end = text.find('\'', text.substr(1, 1) == "\\" ? 3 : 2);
  if (end == text.npos) throw Error("Unmatched single quote.");
  std::string content = unescaped(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return {content.size() == 1 ? Token::Kind::Character : Token::Kind::Name, std::move(content)};
}

Token takeToken(std::string_view& text) {
  const auto take = [&](Token::Kind kind, std::size_t skipped, std::size_t length) {
    Token token{kind, std::string(text.substr(skipped, length - skipped))};
    text.remove_prefix(length);
    return token;
  };
  if (isDigit(text[0]) || (text.size() > 1 && text[0] == '.' && isDigit(text[1])))
    return take(Token::Kind::Number, 0, numberLength(text));
  if (text[0] == '$') return take(Token::Kind::Dollar, 1, nameLength(text));
  if (const std::size_t length = nameLength(text))
    return take(Token::Kind::Name, text.starts_with("::") ? 2 : 0, length);
  if (text[0] == '\'') return takeQuoted(text);
  for (const std::string_view known : kOperators) {
    if (text.starts_with(known)) return take(Token::Kind::Operator, 0, known.size());
  }
  if (!contains(kSingleOperators, text.substr(0, 1)))
    throw Error(
        fmt::format("Invalid character {} in expression.", quoted(text.substr(0, 1), '\'')));
  return take(Token::Kind::Operator, 0, 1);
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  int open = 0;
  while (!(text = trimmed(text)).empty() && open >= 0) {
    const Token& token = tokens.emplace_back(takeToken(text));
    if (token.kind != Token::Kind::Operator) continue;
    open += contains("([", token.text) ? 1 : contains(")]", token.text) ? -1 : 0;
  }
  if (open != 0) throw Error("The brackets of the expression do not pair up.");
  tokens.push_back({Token::Kind::End, ""});
  return tokens;
}

}  // namespace ocelot::debugger
