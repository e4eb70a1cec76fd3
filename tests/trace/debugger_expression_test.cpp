#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdint>
#include <iterator>
#include <random>
#include <string>

#include "support/diagnostics.h"
#include "trace/debugger/expression.h"
#include "trace/debugger/formatting.h"

namespace ocelot::debugger {
namespace {

std::string evaluated(const std::string& text) {
  Memos memos;
  return formatted(Expression(text).evaluate({nullptr, memos}));
}

struct Sample {
  std::string text;
  std::uint32_t value;
  int tightness;
};

// With only those parentheses that C needs.
Sample randomExpression(std::mt19937& random, int depth) {
  using Word = std::uint32_t;
  static constexpr struct {
    const char* text;
    int tightness;
    Word (*apply)(Word, Word);
  } kOperators[] = {{"|", 1, [](Word a, Word b) { return a | b; }},
                    {"^", 2, [](Word a, Word b) { return a ^ b; }},
                    {"&", 3, [](Word a, Word b) { return a & b; }},
                    {"+", 4, [](Word a, Word b) { return a + b; }},
                    {"-", 4, [](Word a, Word b) { return a - b; }},
                    {"*", 5, [](Word a, Word b) { return a * b; }}};
  if (depth == 0 || random() % 5 == 0) {
    const auto value = static_cast<Word>(random());
    return {random() % 2 == 0 ? fmt::format("{}u", value) : fmt::format("{:#x}U", value), value, 6};
  }
  const auto& chosen = kOperators[random() % std::size(kOperators)];
  const Sample left = randomExpression(random, depth - 1);
  const Sample right = randomExpression(random, depth - 1);
  const auto inside = [](const Sample& part, int least) {
    return part.tightness >= least ? part.text : '(' + part.text + ')';
  };
  return {inside(left, chosen.tightness) + ' ' + chosen.text + ' ' +
              inside(right, chosen.tightness + 1),
          chosen.apply(left.value, right.value), chosen.tightness};
}

}  // namespace

TEST_CASE("the debugger's expressions follow C's conversions") {
  CHECK(evaluated("-1 < 1u") == "false");
  CHECK(evaluated("-7 / 2") == "-3");
  CHECK(evaluated("-7 % 2") == "-1");
  CHECK(evaluated("7 / 2.f") == "3.5");
  CHECK(evaluated("(unsigned char)300 + 1") == "45");
  CHECK(evaluated("1l << 40") == "1099511627776");
  CHECK(evaluated("0 && 1 / 0") == "false");
  CHECK(evaluated("1 ? 2 : 3 ? 4 : 5") == "2");
  CHECK(evaluated("$a = 5, $a *= 2, $a++ + 010") == "18");
  CHECK(evaluated("isnan(0.0 / 0)") == "true");
  CHECK_THROWS_AS(evaluated("1 / 0"), Error);
}

TEST_CASE("random expressions have C's values") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const Sample sample = randomExpression(random, 4);
    INFO(sample.text);
    REQUIRE(evaluated(sample.text) == std::to_string(sample.value));
  }
}

TEST_CASE("any text gives a value or an Error") {
  constexpr const char* kPieces[] = {"1", "0",   "2.5", "x", "$",  "$a",      "%",   "(",     ")",
                                     "[", "]",   "*",   "&", "-",  "++",      "=",   "?",     ":",
                                     ",", "@",   "'",   ".", "<<", "sizeof",  "int", "(int)", " ",
                                     "/", "abs", "\\",  "e", "::", "(char*)", "\xff"};
  std::mt19937 random(2);
  int values = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (auto count = random() % 7; count-- > 0;) text += kPieces[random() % std::size(kPieces)];
    try {
      values += evaluated(text).empty() ? 0 : 1;
    } catch (const Error&) {
      // Any other exception fails the test.
    }
  }
  CHECK(values > 100);
}

}  // namespace ocelot::debugger
