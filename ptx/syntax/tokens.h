// The tokens of PTX as Spirit X3 parsers. Few files include this, because it is slow to compile.
#pragma once

#include <array>
#include <boost/spirit/home/x3/auxiliary.hpp>
#include <boost/spirit/home/x3/char.hpp>
#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/directive.hpp>
#include <boost/spirit/home/x3/numeric/uint.hpp>
#include <boost/spirit/home/x3/operator.hpp>
#include <boost/spirit/home/x3/string/literal_string.hpp>
#include <string_view>

#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

namespace x3 = boost::spirit::x3;

namespace token {

class AnyOf {
 public:
  constexpr AnyOf(std::initializer_list<std::string_view> groups) {
    for (const std::string_view group : groups) {
      for (const char c : group) members_[static_cast<unsigned char>(c)] = true;
    }
  }
  constexpr bool has(char c) const { return members_[static_cast<unsigned char>(c)]; }

 private:
  std::array<bool, 256> members_{};
};

// Unlike X3's own classes of character, it needs no set-up and takes bytes beyond ASCII.
template <const AnyOf& kSet>
struct In : x3::char_parser<In<kSet>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <typename Context>
  bool test(char c, const Context&) const {
    return kSet.has(c);
  }
};

inline constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
inline constexpr AnyOf kDigits{"0123456789"};
inline constexpr AnyOf kNameStarts{kLetters, "_$%"};
inline constexpr AnyOf kNameParts{kLetters, "0123456789_$"};
inline constexpr AnyOf kBlanks{" \t\r\n\f\v\x1a"};

inline constexpr In<kDigits> kDigit;
inline constexpr In<kNameParts> kNamePart;
inline constexpr In<kBlanks> kBlank;

inline constexpr auto kRestOfLine = *~x3::lit('\n');
inline constexpr auto kLineMarker = '#' >> *x3::lit(' ') >>
                                    (x3::lit("line") | kDigit) >> kRestOfLine;
inline constexpr auto kComment = ("//" >> kRestOfLine) | ("/*" >> x3::seek[x3::lit("*/")]);
inline constexpr auto kSkipped = kBlank | kComment | kLineMarker;

inline constexpr auto kName = In<kNameStarts>{} >> *kNamePart;
inline constexpr auto kDotted = '.' >> +kNamePart >> *("::" >> +kNamePart);
inline constexpr auto kString = '"' >> *(('\\' >> ~x3::lit('\n')) | (~x3::lit('"') - '\n')) >> '"';

// Semantic actions.
template <typename T>
auto into(T& target) {
  return [&target](auto& context) { target = x3::_attr(context); };
}

inline auto textInto(std::string_view& target) {
  return
      [&target](auto& context) { target = {x3::_attr(context).begin(), x3::_attr(context).end()}; };
}

}  // namespace token

template <typename Grammar>
bool Scanner::match(const Grammar& grammar) {
  const char* next = position_;
  if (!x3::phrase_parse(next, end_, grammar, token::kSkipped, x3::skip_flag::dont_post_skip)) {
    return false;
  }
  advanceTo(next);
  return true;
}

}  // namespace ocelot::ptx::syntax
