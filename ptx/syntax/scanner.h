#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ocelot::ptx::syntax {

// The value of a literal or of a constant expression.
struct Constant {
  enum class Kind : std::uint8_t { Signed, Unsigned, Single, Double };
  Kind kind = Kind::Signed;
  std::uint64_t bits = 0;

  bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
};

// A place in a text, from which reading can resume.
struct Bookmark {
  const char* position = nullptr;
  std::uint32_t line = 1;
};

// Reads tokens, and always rests at the start of one. The functions named `accept` leave the
// position alone if they do not match; those named `expect` throw ParseError.
class Scanner {
 public:
  // `text` is followed by a NUL. `name` is for messages.
  Scanner(std::string_view text, std::string_view name, Bookmark start);

  const char* position() const { return position_; }
  // Goes back to an earlier position, but not to one before the last call of `line`.
  void rewind(const char* position) { position_ = position; }
  std::uint32_t line();
  Bookmark bookmark() { return {position_, line()}; }
  bool atEnd() const { return position_ == end_; }
  char peek() const { return *position_; }
  bool startsWith(std::string_view text) const { return rest().starts_with(text); }

  bool accept(char punctuation) {
    if (peek() != punctuation) return false;
    advanceTo(position_ + 1);
    return true;
  }
  void expect(char punctuation);
  bool accept(std::string_view punctuation);

  // These two give an empty view if there is none. A lone `_` counts as a name.
  std::string_view acceptName();
  // A directive or a modifier, without its dot.
  std::string_view acceptDotted();
  bool acceptName(std::string_view name);
  bool acceptDotted(std::string_view word);
  std::string_view expectName(std::string_view what);
  std::optional<Constant> acceptLiteral();
  std::uint32_t expectCount(std::string_view what);

  // These give what they skipped.
  std::string_view skipLine();
  std::string_view skipBlock();

  // Matches a Spirit X3 grammar. It is defined in tokens.h.
  template <typename Grammar>
  bool match(const Grammar& grammar);

  // Counts memory against kMostImpliedBytes.
  void imply(std::uint64_t bytes);

  [[noreturn]] void fail(std::string_view expected) const { failAt(position_, expected); }
  [[noreturn]] void failAt(const char* where, std::string_view expected) const;
  // For a word that acceptDotted gave, be it empty.
  [[noreturn]] void failAtDotted(std::string_view word, std::string_view expected) const;

 private:
  std::string_view rest() const { return {position_, end_}; }
  void advanceTo(const char* next);
  void skipComments();
  template <typename Token>
  std::string_view acceptToken(const Token& token);

  const char* begin_;
  const char* end_;
  const char* position_;
  std::string_view name_;
  Bookmark counted_;
  std::uint64_t impliedBytes_ = 0;
};

}  // namespace ocelot::ptx::syntax
