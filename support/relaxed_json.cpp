#include "support/relaxed_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::relaxed_json {
namespace {

class Parser {
 public:
  Parser(std::string_view text, std::string_view name) : text_(text), name_(name) {}

  Document document() {
    Document result{.root = {.kind = Value::Kind::Object}};
    skipBlanks();
    if (!sees("{")) {
      readBareMembers(result.root);
      return result;
    }
    result.root = value(0);
    skipBlanks(/*strict=*/false);
    if (!atEnd()) result.trailingTextLine = at_.line;
    return result;
  }

 private:
  struct Position {
    std::size_t offset = 0, lineStart = 0;
    int line = 1;
  };

  bool atEnd() const { return at_.offset == text_.size(); }
  std::string_view rest() const { return text_.substr(at_.offset); }
  bool sees(std::string_view token) const { return rest().starts_with(token); }
  bool seesOneOf(std::string_view characters) const {
    return !atEnd() && characters.find(text_[at_.offset]) != std::string_view::npos;
  }
  bool seesLineComment() const { return sees("//") || sees("#"); }

  char next() {
    const char c = text_[at_.offset++];
    if (c == '\n' || (c == '\r' && !sees("\n"))) at_ = {at_.offset, at_.offset, at_.line + 1};
    return c;
  }

  bool take(std::string_view token) {
    if (!sees(token)) return false;
    at_.offset += token.size();
    return true;
  }

  [[noreturn]] void fail(const Position& where, std::string_view problem) const {
    std::string message =
        fmt::format("{}:{}:{}: {}", name_, where.line, where.offset - where.lineStart + 1, problem);
    if (longStringLine_ && *longStringLine_ < where.line) {
      message += fmt::format("; is a closing quote missing in line {}?", *longStringLine_);
    }
    throw Error(message);
  }

  std::string found() const {
    if (atEnd()) return "the end of the file";
    return fmt::format("'{}'", printable(rest().substr(0, rest().find_first_of("\r\n")), 24));
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail(at_, fmt::format("expected {} but found {}", what, found()));
  }

  void skipBlockComment(bool strict) {
    const Position start = at_;
    take("/*");
    while (!take("*/")) {
      if (atEnd() && strict) fail(start, "this comment has no closing */");
      if (atEnd()) return;
      next();
    }
  }

  void skipBlanks(bool strict = true) {
    while (!atEnd()) {
      if (seesOneOf(" \t\r\n\f\v")) {
        next();
      } else if (seesLineComment()) {
        while (!atEnd() && !seesOneOf("\r\n")) next();
      } else if (sees("/*")) {
        skipBlockComment(strict);
      } else if (!take(kNoBreakSpace) && !take(kByteOrderMark)) {
        return;
      }
    }
  }

  Value value(int depth) {
    if (depth > kMaxDepth) fail(at_, fmt::format("nested more than {} levels deep", kMaxDepth));
    Value result{.line = at_.line};
    if (take("{")) {
      result.kind = Value::Kind::Object;
      readChildren(result, "}", depth);
    } else if (take("[")) {
      result.kind = Value::Kind::List;
      readChildren(result, "]", depth);
    } else {
      const bool bare = !seesOneOf("\"'");
      result.text = scalar("a value");
      if (!bare || lowerCase(result.text) != "null") result.kind = Value::Kind::Scalar;
    }
    return result;
  }

  void readChildren(Value& parent, std::string_view closer, int depth) {
    for (skipBlanks(); !take(closer); skipBlanks()) {
      if (atEnd()) expected(fmt::format("the '{}' that closes line {}", closer, parent.line));
      const bool isObject = parent.kind == Value::Kind::Object;
      parent.children.push_back(isObject ? member(depth + 1) : value(depth + 1));
      const Position end = at_;
      skipBlanks();
      if (take(",") || sees(closer) || atEnd()) continue;
      const std::string line = at_.line == end.line ? "" : fmt::format(" in line {}", at_.line);
      fail(end, fmt::format("expected ',' or '{}' but found {}{}", closer, found(), line));
    }
  }

  // A file without the outer braces, in which a new line does as well as a comma.
  void readBareMembers(Value& root) {
    while (!atEnd()) {
      root.children.push_back(member(1));
      const int line = at_.line;
      skipBlanks();
      if (!take(",") && !atEnd() && at_.line == line) expected("','");
      skipBlanks();
    }
  }

  Value member(int depth) {
    const int line = at_.line;
    std::string key = scalar("a key");
    skipBlanks();
    if (!take(":")) expected(fmt::format("':' after '{}'", printable(key, 40)));
    skipBlanks();
    Value result = value(depth);
    result.key = std::move(key);
    result.line = line;
    return result;
  }

  std::string scalar(std::string_view what) {
    if (seesOneOf("\"'")) return string();
    if (sees("\u201C") || sees("\u2018")) expected("a straight quote (\")");
    std::string word;
    while (continuesWord()) word += next();
    if (word.empty()) expected(what);
    return word;
  }

  bool continuesWord() const {
    return !atEnd() && static_cast<unsigned char>(rest().front()) > ' ' &&
           !seesOneOf("{}[],:;=\"") && !seesLineComment() && !sees("/*") && !sees(kNoBreakSpace);
  }

  std::string string() {
    const Position start = at_;
    const char quote = next();
    std::string result;
    while (!atEnd()) {
      const char c = next();
      if (c == quote) {
        if (at_.line != start.line && !longStringLine_) longStringLine_ = start.line;
        return result;
      }
      result += c == '\\' && !atEnd() ? escape() : std::string(1, c);
    }
    fail(start, "this string has no closing quote");
  }

  // An unknown escape keeps its backslash.
  std::string escape() {
    constexpr std::string_view kLetters = "\"'\\/bfnrt", kMeanings = "\"'\\/\b\f\n\r\t";
    if (seesOneOf(kLetters)) return {kMeanings[kLetters.find(next())]};
    std::string units;
    for (auto unit = takeCodeUnit("u"); unit; unit = takeCodeUnit("\\u")) {
      units += {static_cast<char>(*unit >> 8), static_cast<char>(*unit)};
    }
    return units.empty() ? "\\" : asUtf8("\xFE\xFF" + units);
  }

  std::optional<unsigned> takeCodeUnit(std::string_view prefix) {
    constexpr std::size_t kDigits = 4;
    if (!sees(prefix) || rest().size() < prefix.size() + kDigits) return std::nullopt;
    const char* digits = rest().data() + prefix.size();
    unsigned unit = 0;
    if (std::from_chars(digits, digits + kDigits, unit, 16).ptr != digits + kDigits) {
      return std::nullopt;
    }
    at_.offset += prefix.size() + kDigits;
    return unit;
  }

  std::string_view text_, name_;
  Position at_;
  // A string may span lines, as in the original Ocelot, but after an error that is the suspect.
  std::optional<int> longStringLine_;
};

}  // namespace

Document parse(std::string_view text, std::string_view name) {
  return Parser(asUtf8(text), name).document();
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

}  // namespace ocelot::relaxed_json
