#include "support/suppressions.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>

#include "support/diagnostics.h"
#include "support/kernel_names.h"
#include "support/path_pattern.h"
#include "support/text.h"

namespace ocelot::test {
namespace {

using Catch::Contains;

// void lib::scan<int, 4>(int*)
constexpr const char* kScan = "_ZN3lib4scanIiLi4EEEvPT_";

Finding race() {
  return {.kind = "race",
          .locations = {{"/src/third party/scan.cuh", 12, 0, "", "write"},
                        {"/src/app/../main.cu", 30, 0, "", "inlined at"},
                        {"/src/other.cu", 7, 0, "", "read"},
                        {"/src/pool.cu", 5, 0, "", "allocated"},
                        {"/src/setup.cu", 9, 0, "", "called from"}},
          .kernel = kScan};
}

bool selects(const std::string& filter, const char* kernel = kScan) {
  return KernelFilter({&filter, 1}).matches(KernelName(kernel));
}

TEST_CASE("a kernel has many names") {
  for (const char* filter :
       {"scan", "lib::scan", "scan<int,4>", "lib::scan<int, 4>", "scan<int, 4>(int*)", "s?a*",
        "void lib::scan<int, 4>(int*)", kScan, "kne=scan", "kernel_name=_ZN3lib4scanIiLi4EEEvPT_",
        "kns=4scan", "kns=b::sc", "kne=a,KNS=can", "fill, scan<int, 4>", "regex=\\dscan",
        "kne=a,regex=^lib::s.{1,3}$"}) {
    CAPTURE(filter);
    CHECK(selects(filter));
  }
  for (const char* filter : {"sca", "can", "lib", "ib::scan", "int", "scan<float, 4>", "kne=4scan",
                             "kns=void", "regex=^scan", "Scan"}) {
    CAPTURE(filter);
    CHECK_FALSE(selects(filter));
  }
  CHECK(selects("fill(int*)", "__nv_static_25__d74327d8_4_a_cu_f352f5dd__Z4fillPi"));
  CHECK(selects("plain", "plain"));
  CHECK(selects("hidden", "_ZN12_GLOBAL__N_16hiddenEv"));
  CHECK_THROWS_WITH(selects("name=scan"), Contains("found 'name='"));
  CHECK_THROWS_WITH(selects("kns="), Contains("expected a kernel's name"));
  CHECK_THROWS_WITH(selects("regex=("), Contains("not a regular expression"));
}

TEST_CASE("a rule holds if all its conditions do") {
  for (const char* rule :
       {"race", "RACE", "kind=race", "Kind : r*", "kernel=scan", "race kernel=scan<int, 4>",
        "kind=race, kernel='lib::scan'; file=\"third party/\"", "file=third party kind=race",
        "file=scan.cuh:12", "file=./main.cu:30:5", "file=..\\src\\*.cuh", "file=/src/main.cu",
        "file=other.cu"}) {
    CAPTURE(rule);
    CHECK(Suppression::parse(rule).matches(race()));
  }
  for (const char* rule :
       {"leak", "kind=stream-race", "kind=race kernel=fill", "file=can.cuh", "file=scan.cuh:30",
        "file=party", "file=/main.cu", "file=pool.cu", "file=setup.cu", "kernel=kernel::scan"}) {
    CAPTURE(rule);
    CHECK_FALSE(Suppression::parse(rule).matches(race()));
  }
  const Finding leak{.kind = "leak", .locations = {{"pool.cu", 5, 0, "", "allocated"}}};
  CHECK(Suppression::parse("file=pool.cu").matches(leak));
  CHECK_FALSE(Suppression::parse("kernel=*").matches(leak));
  CHECK(Suppression::parse("memory").matches({.kind = "misaligned"}));
  CHECK(Suppression::parse("kind=Out_Of_Bounds").matches({.kind = "out-of-bounds"}));
}

TEST_CASE("a file of rules may be saved in many ways") {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("leak\r\nkernel=scan\r\n")) utf16 += {c, '\0'};
  for (const std::string& text : std::initializer_list<std::string>{
           "\xEF\xBB\xBFleak\r\n\r\nkernel=scan\r\n", "# known\rleak // ours\r\tkernel=scan # too",
           "leak\nkind=race\xC2\xA0kernel=scan  \n\n", utf16}) {
    CAPTURE(text);
    const std::vector<Suppression> rules = parseSuppressions(text, "f");
    REQUIRE(rules.size() == 2);
    CHECK(rules[0].kind == "leak");
    CHECK(rules[1].kernel == "scan");
  }
}

TEST_CASE("no comment starts in a value's quotes") {
  const std::vector<Suppression> rules = parseSuppressions(
      "file=\"try #2/a.cu\" # \"old\"\nfile: 'b #.cu'\nfile=it's.cu # it's ours", "f");
  REQUIRE(rules.size() == 3);
  CHECK(rules[0].file == "try #2/a.cu");
  CHECK(rules[1].file == "b #.cu");
  CHECK(rules[2].file == "it's.cu");
}

TEST_CASE("a bad rule gets an error with its line") {
  const std::pair<std::string, const char*> cases[] = {
      {"leak\r\n\r\nscan", "f:3: expected kind=KIND, kernel=NAME or file=PATH but found 'scan'"},
      {"kind=race kernal=scan", "but found 'race kernal=scan'"},
      {"kind=race kernel=", "expected a value for kernel"},
      {"file=a.cu file=b.cu", "file is given twice"},
      {"file='a.cu", "closing quote"},
      {"file='a.cu' race", "but found 'race'"},
      {"<?xml version=\"1.0\"?>", "XML is not read"},
      {"kernel=" + std::string(10000, '*'), "at most 8,192 characters"},
  };
  for (const auto& [text, message] : cases) {
    CHECK_THROWS_WITH(parseSuppressions(text, "f"), Contains(message));
  }
}

TEST_CASE("no text becomes a rule without conditions, which would hide everything") {
  constexpr const char* kPieces[] = {"kind", "kernel", "file", "=", "=", ":", " ", ",",    "'",
                                     "\"",   "#",      "\n",   "a", ".", "/", "7", "race", "../"};
  std::mt19937 random(3);
  std::size_t parsed = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (auto n = 1 + random() % 6; n > 0; --n) text += kPieces[random() % std::size(kPieces)];
    std::vector<Suppression> rules;
    try {
      rules = parseSuppressions(text, "f");
    } catch (const Error&) {
      continue;
    }
    parsed += rules.size();
    for (const Suppression& rule : rules) {
      CAPTURE(text);
      REQUIRE_FALSE((rule.kind + rule.kernel + rule.file).empty());
    }
  }
  CHECK(parsed > 100);
}

TEST_CASE("wildcards agree with their definition") {
  const std::function<bool(std::string_view, std::string_view)> slowly = [&](auto pattern,
                                                                             auto text) {
    if (pattern.empty()) return text.empty();
    if (pattern[0] == '*') {
      return slowly(pattern.substr(1), text) || (!text.empty() && slowly(pattern, text.substr(1)));
    }
    return !text.empty() && (pattern[0] == '?' || pattern[0] == text[0]) &&
           slowly(pattern.substr(1), text.substr(1));
  };
  std::mt19937 random(5);
  for (int round = 0; round < 5000; ++round) {
    std::string pattern, text;
    for (auto n = random() % 6; n > 0; --n) pattern += "ab*?"[random() % 4];
    for (auto n = random() % 7; n > 0; --n) text += "ab*"[random() % 3];
    CAPTURE(pattern, text);
    REQUIRE(matchesWildcards(pattern, text) == slowly(pattern, text));
  }
}

TEST_CASE("a path takes the process id and variables") {
  setenv("OCELOT_TEST_RANK", "%p3", 1);
  CHECK(expandPath("r%q{OCELOT_TEST_RANK}.%p.%%p.5%") ==
        "r%p3." + std::to_string(getpid()) + ".%p.5%");
  CHECK(expandPath(literalPattern("%p%%q{A}")) == "%p%%q{A}");
  CHECK(absolutePattern("%q{HOME}/x") == "%q{HOME}/x");
  CHECK_THAT(absolutePattern("x.%p"), Catch::StartsWith("/") && Catch::EndsWith("/x.%p"));
  CHECK_THROWS_WITH(expandPath("%q{OCELOT_TEST_UNSET}"), Contains("OCELOT_TEST_UNSET is not set"));
  CHECK_THROWS_WITH(expandPath("%q{HOME"), Contains("no closing brace"));
}

}  // namespace
}  // namespace ocelot::test
