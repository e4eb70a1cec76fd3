#include "ptx/syntax/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <limits>

#include "ptx/limits.h"
#include "ptx/module.h"
#include "ptx/syntax/tokens.h"
#include "support/text.h"

namespace ocelot::ptx::syntax {
namespace {

using namespace token;

template <unsigned kRadix, unsigned kFewest = 1, int kMost = -1>
constexpr x3::uint_parser<std::uint64_t, kRadix, kFewest, kMost> kDigitsIn{};

constexpr auto letter(char lower) {
  return x3::lit(lower) | x3::lit(static_cast<char>(lower - 'a' + 'A'));
}

constexpr auto kExponent = letter('e') >> -(x3::lit('+') | '-') >> +kDigit;
constexpr auto kDecimalFloat =
    (+kDigit >> (('.' >> *kDigit >> -kExponent) | kExponent)) | ('.' >> +kDigit >> -kExponent);

auto integerInto(std::uint64_t& value) {
  return ('0' >> letter('x') >> kDigitsIn<16>[into(value)]) |
         ('0' >> letter('b') >> kDigitsIn<2>[into(value)]) |
         (&x3::lit('0') >> kDigitsIn<8>[into(value)]) | kDigitsIn<10>[into(value)];
}

template <typename Token>
bool skip(const char*& position, const char* end, const Token& token) {
  return x3::parse(position, end, token);
}

std::uint32_t countLines(const char* from, const char* to) {
  std::uint32_t count = 0;
  while ((from = static_cast<const char*>(std::memchr(from, '\n', to - from)))) {
    ++from;
    ++count;
  }
  return count;
}

// Whether two characters of ASCII, each in two bytes, come first.
bool looksLikeUtf16(std::string_view text) {
  const auto isNul = [&](std::size_t at) { return text[at] == '\0'; };
  return text.size() >= 4 && isNul(0) != isNul(1) && isNul(0) == isNul(2) && isNul(1) == isNul(3);
}

std::string describeToken(const char* where, const char* end) {
  constexpr std::size_t kLongest = 80;
  if (where == end) return "the end of the text";
  const std::string_view rest(where, end);
  if (rest.starts_with("/*")) return "a comment that does not end";
  if (rest.starts_with(kNoBreakSpace)) return "a no-break space";
  if (rest.starts_with(kByteOrderMark)) return "a byte order mark";
  if (looksLikeUtf16(rest)) return "UTF-16 text; save it as UTF-8";
  if (*where < ' ' || *where > '~') {
    return fmt::format("the byte 0x{:02x}", static_cast<unsigned char>(*where));
  }
  const char* last = where;
  if (!skip(last, end, kName | kDotted | +kNamePart)) last = where + 1;
  const std::string_view text(where, last);
  return fmt::format("'{}{}'", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

}  // namespace

Scanner::Scanner(std::string_view text, std::string_view name, Bookmark start)
    : begin_(text.data()),
      end_(text.data() + text.size()),
      position_(start.position),
      name_(name),
      counted_(start) {
  advanceTo(position_);
}

void Scanner::advanceTo(const char* next) {
  while (kBlanks.has(*next)) ++next;
  position_ = next;
  if (*next == '/' || *next == '#') skipComments();
}

[[gnu::noinline, gnu::flatten]] void Scanner::skipComments() { skip(position_, end_, *kSkipped); }

std::uint32_t Scanner::line() {
  counted_ = {position_, counted_.line + countLines(counted_.position, position_)};
  return counted_.line;
}

void Scanner::expect(char punctuation) {
  if (!accept(punctuation)) fail(fmt::format("'{}'", punctuation));
}

bool Scanner::accept(std::string_view punctuation) {
  if (!startsWith(punctuation)) return false;
  advanceTo(position_ + punctuation.size());
  return true;
}

template <typename Token>
std::string_view Scanner::acceptToken(const Token& token) {
  const char* const first = position_;
  const char* last = first;
  if (!skip(last, end_, token)) return {first, first};
  advanceTo(last);
  return {first, last};
}

[[gnu::flatten]] std::string_view Scanner::acceptName() { return acceptToken(kName); }

[[gnu::flatten]] std::string_view Scanner::acceptDotted() {
  const std::string_view word = acceptToken(kDotted);
  return word.empty() ? word : word.substr(1);
}

bool Scanner::acceptName(std::string_view name) {
  return startsWith(name) && !kNameParts.has(position_[name.size()]) && accept(name);
}

bool Scanner::acceptDotted(std::string_view word) {
  if (peek() != '.' || !rest().substr(1).starts_with(word)) return false;
  const char* const last = position_ + 1 + word.size();
  if (kNameParts.has(*last)) return false;
  advanceTo(last);
  return true;
}

std::string_view Scanner::expectName(std::string_view what) {
  const std::string_view name = acceptName();
  if (name.empty()) fail(what);
  return name;
}

[[gnu::flatten]] std::optional<Constant> Scanner::acceptLiteral() {
  using enum Constant::Kind;
  const char* const first = position_;
  if (!kDigits.has(*first) && !(*first == '.' && kDigits.has(first[1]))) return std::nullopt;

  Constant value;
  const auto matches = [&](const auto& grammar) {
    return !acceptToken(grammar >> !kNamePart).empty();
  };
  const auto markUnsigned = [&](auto&) { value.kind = Unsigned; };
  if (matches(integerInto(value.bits) >> !x3::lit('.') >> -letter('u')[markUnsigned])) {
    if (value.bits >> 63) value.kind = Unsigned;
    return value;
  }
  if (matches('0' >> letter('f') >> kDigitsIn<16, 8, 8>[into(value.bits)])) {
    return Constant{Single, value.bits};
  }
  if (matches('0' >> letter('d') >> kDigitsIn<16, 16, 16>[into(value.bits)])) {
    return Constant{Double, value.bits};
  }
  // X3's own conversion does not round correctly.
  const std::string_view text = acceptToken(kDecimalFloat >> !kNamePart);
  double real = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), real).ec != std::errc{}) {
    failAt(first, "a number that fits in 64 bits");
  }
  return Constant{Double, std::bit_cast<std::uint64_t>(real)};
}

std::uint32_t Scanner::expectCount(std::string_view what) {
  const char* const first = position_;
  std::uint64_t value = 0;
  if (acceptToken(integerInto(value) >> -letter('u') >> !kNamePart).empty()) fail(what);
  if (value > std::numeric_limits<std::uint32_t>::max()) {
    failAt(first, fmt::format("{} below 2^32", what));
  }
  return static_cast<std::uint32_t>(value);
}

std::string_view Scanner::skipLine() { return acceptToken(kRestOfLine); }

std::string_view Scanner::skipBlock() {
  const char* const first = position_;
  if (peek() != '{') fail("'{'");
  const char* next = first;
  std::size_t depth = 0;
  do {
    next += std::strcspn(next, "{}/\"");
    if (next == end_) failAt(next, fmt::format("'}}' to close the '{{' of line {}", line()));
    if (*next == '{') ++depth;
    if (*next == '}') --depth;
    const char* const special = next;
    if (skip(next, end_, kComment | kString | ('"' >> kRestOfLine))) continue;
    if (special[0] == '/' && special[1] == '*') failAt(special, "'}'");
    next = special + 1;
  } while (depth > 0);
  advanceTo(next);
  return {first, next};
}

void Scanner::imply(std::uint64_t bytes) {
  if (bytes > kMostImpliedBytes - impliedBytes_) {
    fail(fmt::format("at most {} MiB of gaps in initial values and of variables in ranges",
                     kMostImpliedBytes >> 20));
  }
  impliedBytes_ += bytes;
}

void Scanner::failAt(const char* where, std::string_view expected) const {
  // Counting from the bookmark keeps a module with many bad functions linear.
  const std::uint32_t line = where < counted_.position
                                 ? counted_.line - countLines(where, counted_.position)
                                 : counted_.line + countLines(counted_.position, where);
  const std::string_view before(begin_, where);
  const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  throw ParseError(fmt::format("{}:{}:{}: expected {}, found {}", name_, line, column, expected,
                               describeToken(where, end_)));
}

void Scanner::failAtDotted(std::string_view word, std::string_view expected) const {
  failAt(word.empty() ? position_ : word.data() - 1, expected);
}

}  // namespace ocelot::ptx::syntax
