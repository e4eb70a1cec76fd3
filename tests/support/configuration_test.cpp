#include "support/configuration.h"

#include <catch2/catch.hpp>
#include <random>
#include <set>
#include <sstream>

#include "support/configuration_file.h"
#include "support/grant.h"
#include "support/relaxed_json.h"
#include "support/text.h"
#include "tests/support/sandbox.h"

namespace ocelot::test {
namespace {

using Catch::Contains;
using relaxed_json::Value;

struct Loaded {
  Configuration configuration;
  std::string warnings;
};

Loaded load(std::string_view text) {
  Request request;
  std::vector<std::string> warnings = applyConfigurationText(text, "f", request);
  const Configuration granted = grant(request, warnings);
  return {granted, joined(warnings, "\n")};
}

std::string example() {
  const std::filesystem::path root = OCELOT_SOURCE_DIR;
  return readFile(root / "configure.ocelot.example", relaxed_json::kMaxBytes);
}

TEST_CASE("a file may be written in many ways") {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("{executive: {workerThreadLimit: 3}}\r\n")) utf16 += {c, '\0'};
  const std::string texts[] = {
      R"({"executive": {"workerThreadLimit": 3}})",
      "{executive: {workerThreadLimit: 3,},}",
      "\xEF\xBB\xBF{\r\n executive: {\r\n workerThreadLimit: 3\r\n }\r\n}\r\n",
      "// a\r{ # b\r executive /* c\n } */ : {workerThreadLimit: 3// d\n}} /* e */ # f",
      "{'executive': {'workerThreadLimit': '3'}}",
      "{EXECUTIVE: {worker_thread_limit: 3.0, AsynchronousKernelLaunch: TRUE, devices: Auto}}",
      "{executive.workerThreadLimit:\xC2\xA0 0x3, report: null, executive: {seed: null}}",
      R"({"executive": {"\u0077orkerThreadLimit": 30e-1}, version: "two
          lines \q"})",
      utf16,
  };
  for (const std::string& text : texts) {
    CAPTURE(text);
    const Loaded loaded = load(text);
    CHECK(loaded.configuration == Configuration{.workers = 3});
    CHECK(loaded.warnings.empty());
  }
  CHECK(load("").configuration == Configuration{});
  CHECK(load("# nothing\n").warnings.empty());
}

TEST_CASE("each key sets its member") {
  const Loaded loaded = load(R"({
    executive: {workerThreadLimit: -1, seed: 18446744073709551615, asynchronousKernelLaunch: False},
    trace: {memoryChecker: false},
    report: {file: "/out/\ud83d\ude00 #1.json", errorExitCode: 0}})");
  CHECK(loaded.warnings.empty());
  CHECK(loaded.configuration == Configuration{.seed = ~std::uint64_t{0},
                                              .asynchronousLaunch = false,
                                              .checks = {},
                                              .reportFile = "/out/\U0001F600 #1.json",
                                              .errorExitCode = 0});
}

TEST_CASE("each check has its key, its name in the flag, and kinds of its own") {
  const Option& flag = *std::ranges::find(options(), "--check",
                                          [](const Option& option) { return option.flag.name; });
  for (const CheckInfo& check : allChecks()) {
    CAPTURE(check.name);
    const std::string key(check.key);
    CHECK(load(key + ": on").configuration.checks.contains(check.id));
    CHECK(!load(key + ": off").configuration.checks.contains(check.id));
    Request request;
    flag.setFromFlag(request, check.name);
    CHECK(request.configuration.checks == std::set{check.id});
    CHECK(contains(flag.flag.help, check.name));
    for (const FindingKind& kind : check.kinds) CHECK(findKind(kind.name)->check == check.name);
  }
}

TEST_CASE("whatever does nothing gets one warning") {
  const std::pair<const char*, const char*> cases[] = {
      {"{trace: {\nmemoryCheker: {a: 1, b: 2}}}",
       "f:2: unknown key 'trace.memoryCheker' is ignored; the nearest real one is "
       "'trace.memoryChecker'"},
      {"{trace: {raceDetector: {enable: true}}}", "is 'trace.raceDetector.enabled'"},
      {"{exectuive: {seed: 1}}", "is 'executive'"},
      {"{seed: 1}", "is 'executive.seed'"},
      {"{executive: {workers: 1}}", "is 'executive.workerThreadLimit'"},
      {"{executive: {device: emulated}}", "is 'executive.devices'"},
      {"{executive: {warpSize: 1}, trace: {convergence: true}}",
       "no effect in this version: executive.warpSize, trace.convergence.enabled"},
      {"{executive: {seed: 1.5}}", "f:1: 'executive.seed' is ignored: expected a whole number"},
      {"{executive: {workerThreadLimit: 99999}}", "from 0 to 1024 but found '99999'"},
      {"{executive: {seed: [1]}}", "expected a single value"},
      {"{executive: {devices: []}}", "expected one or more of emulated"},
      {"{executive: {devices: [emulatd]}}", "but found 'emulatd'"},
      {"{executive: 1}", "expected keys in braces"},
      {"{trace: {memoryChecker: maybe}}", "expected true or false"},
      {"{executive: {seed: 1,\nseed: 0}}", "f:2: 'executive.seed' is also set in line 1"},
      {"{}\n}; /* more", "f:2: the text after the closing '}' is ignored"},
      {"{executive: {devices: [remote, amd]}}", "amd, remote; using the emulated device"},
      {"{executive: {enableAMD: true}}", "not available here: amd"},
      {"{executive: {enableEmulated: false}}", "every device is switched off"},
      {"{executive: {deviceCount: 0}}", "from 1 to 64"},
      {"{executive: {memorySize: 8}}", "a size from 1M to 1T"},
      {"{executive: {memorySize: 8Gx}}", "a size from 1M to 1T"},
      {"{executive: {computeCapability: 6.1}}", "one of 7.5, 8.0"},
      {"{report: {suppress: [leak, scan]}}", "'report.suppress' is ignored: expected kind="},
      {"{trace: {kernelName: 'regex=('}}", "is not a regular expression"},
  };
  for (const auto& [text, warning] : cases) {
    CAPTURE(text);
    const Loaded loaded = load(text);
    CHECK_THAT(loaded.warnings, Contains(warning) && !Contains("\n"));
    Configuration expected;
    if (contains(loaded.warnings, "using the emulated device")) expected.devices = {"emulated"};
    CHECK(loaded.configuration == expected);
  }
}

TEST_CASE("the outer braces may be left out") {
  const Loaded loaded = load("executive: {workerThreadLimit: 1}\nexecutive.seed: 5,\n");
  CHECK(loaded.warnings.empty());
  CHECK(loaded.configuration.workers == 1);
  CHECK(loaded.configuration.seed == 5);
}

TEST_CASE("a syntax error gives its place") {
  const std::pair<std::string, const char*> cases[] = {
      {"{\r\n a: 1\r\n b: 2}", "f:2:6: expected ',' or '}' but found 'b: 2}' in line 3"},
      {"{\n\n a = 1}", "f:3:4: expected ':' after 'a'"},
      {"{a: }", "f:1:5: expected a value"},
      {"{\na: [1,\n", "f:3:1: expected the ']' that closes line 2"},
      {"{a: \"x,\n b: \"y\"}", "is a closing quote missing in line 1?"},
      {"{\na: \"x}", "f:2:4: this string has no closing quote"},
      {"{\n/* a: 1}", "f:2:1: this comment has no closing */"},
      {"{a: \u201Cx\u201D}", "a straight quote"},
      {"a: 1 b: 2", "f:1:6: expected ','"},
      {"a: 1}", "f:1:5: expected ','"},
      {"{a:" + std::string(500000, '['), "nested more than 64 levels"},
  };
  for (const auto& [text, message] : cases) CHECK_THROWS_WITH(load(text), Contains(message));
}

void collectKeys(const Value& section, const std::string& prefix, std::set<std::string>& keys) {
  for (const Value& member : section.children) {
    if (member.kind == Value::Kind::Object) {
      collectKeys(member, prefix + member.key + '.', keys);
    } else {
      keys.insert(prefix + member.key);
    }
  }
}

TEST_CASE("the example has every key, with its default") {
  CHECK(load(example()).configuration == Configuration{});
  CHECK(load(example()).warnings.empty());

  std::set<std::string> shown, declared, listed;
  collectKeys(relaxed_json::parse(example(), "f").root, "", shown);
  for (const Option& option : options()) declared.emplace(option.key);
  CHECK(shown == declared);
  for (const Flag& flag : launcherFlags()) CHECK_THAT(example(), Contains(std::string(flag.name)));

  std::istringstream lines(example());
  for (std::string line, section, key; std::getline(lines, line);) {
    if (!line.starts_with("//   ")) continue;
    std::istringstream words(line.substr(2));
    words >> section;
    section.back() = '.';
    while (words >> key) listed.insert(section + key);
  }
  CHECK(listed == std::set(inertKeys().begin(), inertKeys().end()));
}

// Writes a random tree in a random style, and as canonical text.
class RandomDocument {
 public:
  explicit RandomDocument(unsigned seed) : random_(seed) { container(true, 0); }
  std::string text, canonical;

 private:
  void token(const std::string& styled, const std::string& plain) {
    constexpr const char* kBlanks[] = {"", " ", "\r\n", "\t", "// \"}\n", "# ,\r\n", "/* ] */"};
    text += kBlanks[random_() % std::size(kBlanks)] + styled;
    canonical += plain;
  }

  void scalar() {
    const bool bare = random_() % 2 == 0;
    std::string word = "w";
    for (auto n = random_() % 6; n > 0; --n) {
      word += bare ? "aZ09_.-"[random_() % 7] : static_cast<char>(random_());
    }
    token(bare ? word : relaxed_json::quoted(word), relaxed_json::quoted(word));
  }

  void container(bool isObject, int depth) {
    token(isObject ? "{" : "[", isObject ? "{" : "[");
    for (auto left = random_() % 4; left > 0; --left) {
      if (isObject) {
        scalar();
        token(":", ":");
      }
      const auto kind = depth < 4 ? random_() % 4 : 2;
      kind < 2 ? container(kind == 0, depth + 1) : scalar();
      token(left > 1 || random_() % 2 == 0 ? "," : "", ",");
    }
    token(isObject ? "}" : "]", isObject ? "}" : "]");
  }

  std::mt19937 random_;
};

std::string canonical(const Value& value) {
  if (value.kind == Value::Kind::Scalar) return relaxed_json::quoted(value.text);
  const bool isObject = value.kind == Value::Kind::Object;
  std::string text;
  for (const Value& child : value.children) {
    text += (isObject ? relaxed_json::quoted(child.key) + ':' : "") + canonical(child) + ',';
  }
  return isObject ? '{' + text + '}' : '[' + text + ']';
}

TEST_CASE("style does not change what is parsed") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const RandomDocument document(seed);
    CAPTURE(seed, document.text);
    REQUIRE(canonical(relaxed_json::parse(document.text, "f").root) == document.canonical);
  }
}

TEST_CASE("a damaged file loads, or gets an error with a line that exists") {
  const std::string original = example();
  std::mt19937 random(1);
  int errors = 0;
  for (int round = 0; round < 500; ++round) {
    // A file that is cut short almost never loads, so half of them stay whole.
    std::string text =
        round % 2 == 0 ? original : original.substr(0, 1 + random() % original.size());
    for (int i = 0; i < 4; ++i) text[random() % text.size()] = "{}[]:,\"'\\/*#\n\0x"[random() % 15];
    try {
      // Where the list of devices is damaged, the example's switches choose the emulator.
      const std::string devices = joined(load(text).configuration.devices);
      REQUIRE((devices == "auto" || devices == "emulated"));
    } catch (const Error& error) {
      ++errors;
      const int line = std::stoi(error.what() + 2);
      REQUIRE((line >= 1 && line <= occurrences(text, "\n") + 1));
    }
  }
  CHECK((errors > 50 && errors < 450));
}

int descendantSees(const Configuration& wanted) {
  return inChild([&] {
    std::filesystem::current_path("sub");
    return configuration() == wanted ? 0 : 1;
  });
}

TEST_CASE("the launcher's file and flags reach all descendants, with one warning") {
  const Sandbox box;
  writeFile(box.path("my.ocelot"), "{executive: {seed: 5, workerThreadLimit: 2, warpSize: 1}}");
  writeFile(box.path("sub/configure.ocelot"), "{executive: {seed: 6}, trace: {raceDetector: on}}");
  CHECK(box.run([] {
    exportConfiguration({{"--config", "my.ocelot"}, {"--workers", "7"}, {"--check", "Race, init"}});
    return descendantSees({.workers = 7, .seed = 5, .checks = {Check::Init, Check::Race}});
  }) == 0);
  CHECK(occurrences(box.errors(), "executive.warpSize") == 1);

  INFO("if the launcher has no file, a descendant reads its own");
  CHECK(box.run([] {
    exportConfiguration({{"--workers", "7"}, {"--check", "memory,leak"}});
    return descendantSees({.workers = 7, .seed = 6, .checks = {Check::Memory, Check::Leak}});
  }) == 0);
  CHECK(box.errors().empty());
}

TEST_CASE("the launcher refuses bad values") {
  const Sandbox box;
  writeFile(box.path("huge"), std::string(relaxed_json::kMaxBytes + 1, ' '));
  const std::array<const char*, 3> cases[] = {
      {"--workers", "two", "--workers: expected a whole number from 0 to 1024 but found 'two'"},
      {"--seed", "-1", "--seed: expected a whole number"},
      {"--error-exitcode", "256", "from 0 to 255"},
      {"--check", "memory,rac", "but found 'rac'"},
      {"--check", "none,memory", "either none or a list"},
      {"--device", "gpu", "--device: expected one or more of emulated"},
      {"--report", "", "--report: expected a value"},
      {"--config", "absent", "cannot read absent: No such file"},
      {"--config", ".", "Is a directory"},
      {"--config", "huge", "larger than the limit of 1,048,576 bytes"},
  };
  for (const auto& row : cases) {
    CHECK(box.run([&] { return exportConfiguration({{row[0], row[1]}}), 0; }) == 2);
    CHECK_THAT(box.errors(), Contains(row[2]));
  }
}

TEST_CASE("a linked program goes on with the defaults after a syntax error") {
  const Sandbox box;
  writeFile(box.path("configure.ocelot"), "{executive: {seed: 1},\n oops}");
  CHECK(box.run([] { return configuration() == Configuration{} ? 0 : 1; }) == 0);
  CHECK_THAT(box.errors(), Contains("warning: configure.ocelot:2:6: expected ':'"));
}

}  // namespace
}  // namespace ocelot::test
