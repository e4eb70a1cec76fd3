#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "support/finding_list.h"
#include "support/finding_text.h"
#include "support/process_findings.h"
#include "support/report.h"
#include "support/sarif.h"
#include "tests/support/sandbox.h"

namespace ocelot::test {
namespace {

using Catch::Contains;
using Counts = std::vector<std::pair<std::string, std::uint64_t>>;

Finding finding(const std::string& key, std::uint64_t count = 1) {
  return {.kind = "misaligned", .message = "about " + key, .key = key, .count = count};
}

Counts countsIn(const std::string& report) {
  const FindingList list = FindingList::fromJson(report);
  Counts counts;
  for (const Finding& found : list.findings()) counts.emplace_back(found.key, found.count);
  return counts;
}

int reportInChild(const Finding& found) {
  return inChild([&] { return processFindings({}).report(found), 0; });
}

TEST_CASE("a report is valid text whatever bytes a finding holds") {
  FindingList list;
  list.add({.kind = "k", .message = "\"\\\n\x01\xFF", .locations = {{"caf\xE9.cu", 3}}});
  const FindingList back = FindingList::fromJson(list.toJson());
  CHECK(back.findings()[0].message == "\"\\\n\x01\uFFFD");
  CHECK(back.findings()[0].locations[0].file == "caf\uFFFD.cu");
  CHECK(back.findings()[0].locations[0].line == 3);
}

TEST_CASE("a full list counts what it leaves out") {
  FindingList list;
  for (std::size_t i = 0; i < FindingList::kCapacity + 2; ++i) list.add(finding(std::to_string(i)));
  CHECK_FALSE(list.add(finding("0")));
  CHECK(list.findings()[0].count == 2);
  CHECK(FindingList::fromJson(list.toJson()).omitted() == 2);
  CHECK_THAT(renderSummary(list), Contains("1,000 findings:") && Contains("2 further occurrences"));
}

TEST_CASE("the text quotes the source line") {
  const Sandbox box;
  writeFile(box.path("a.cu"), "one\r\n\t two(\x1b);\r\n");
  Finding found = finding("x", 1000000);
  found.locations = {{box.path("a.cu"), 2, 0, "f()", "access"},
                     {"/absent/b.cu", 9, 0, "", "inlined at"},
                     {"/absent/c.h", 1, 0, "", "library"},
                     {"", 0, 0, "main", "allocated"}};
  found.notes = {"a note"};
  CHECK(renderFinding(found) == "misaligned: about x\n  access at " + box.path("a.cu") +
                                    ":2 in f()\n      two( );\n  inlined at /absent/b.cu:9\n"
                                    "  allocated in main\n  a note\n"
                                    "  this happened 1,000,000 times");
}

TEST_CASE("SARIF names the project's line by a relative URI, and text stays text") {
  FindingList list;
  list.add({.kind = "race",
            .message = "{0} [a](1) \xFF",
            .locations = {{"/cuda/atomic.h", 4, 0, "", "access"},
                          {workingDirectory() + "src/../a b#%.cu", 9, 2, "", "inlined at"}}});
  const std::string log = toSarif(list);
  CHECK_THAT(log, Contains("\"{{0}} [a] (1) \uFFFD\""));
  const std::size_t related = log.find("relatedLocations");
  CHECK_THAT(log.substr(0, related),
             Contains(R"("uri": "a%20b%23%25.cu")") && Contains("uriBaseId"));
  CHECK_THAT(log.substr(related), Contains(R"("uri": "file:///cuda/atomic.h")"));
}

TEST_CASE("the launcher merges the findings of all descendants, killed ones too") {
  const Sandbox box;
  CHECK(box.run([&] {
    ReportCollector collector({.reportFile = box.path("new/report.json"), .errorExitCode = 9});
    const int first = reportInChild(finding("a", 2)), second = reportInChild(finding("a", 3));
    inChild([] {
      processFindings({}).report(finding("b"));
      processFindings({}).report(finding("b"));
      processFindings({}).preview(finding("c"));
      return raise(SIGKILL);
    });
    inChild([] {
      ReportCollector nested({});
      return nested.finish(reportInChild(finding("d")));
    });
    return collector.finish(first + second);
  }) == 9);
  CHECK(countsIn(box.read("new/report.json")) == Counts{{"a", 5}, {"b", 2}, {"c", 1}, {"d", 1}});
  CHECK_THAT(box.errors(), Contains("4 findings:") && Contains("about a (5 times)"));
}

TEST_CASE("previews without keys are told apart by their messages") {
  const Sandbox box;
  CHECK(box.run([&] {
    FindingSink& sink = processFindings({.reportFile = box.path("report.json")});
    sink.preview({.kind = "nan", .message = "a"});
    sink.preview({.kind = "nan", .message = "b"});
    showPendingFindings();
    sink.report({.kind = "nan", .message = "a", .count = 3});
    return 0;
  }) == 1);
  CHECK(countsIn(box.read("report.json")) == Counts{{"a", 3}, {"b", 1}});
  CHECK(occurrences(box.errors(), "error: nan: a") == 1);
}

TEST_CASE("the launcher keeps the program's own status") {
  const Sandbox box;
  const Configuration configuration{.reportFile = box.path("report.json")};
  CHECK(box.run([&] { return ReportCollector(configuration).finish(0); }) == 0);
  CHECK(countsIn(box.read("report.json")).empty());
  CHECK(box.errors().empty());
  CHECK(box.run([&] {
    ReportCollector collector(configuration);
    return collector.finish(7 + reportInChild(finding("a")));
  }) == 7);
  CHECK(box.run([&] { return ReportCollector({.reportFile = box.path(".")}).finish(0); }) == 2);
  CHECK_THAT(box.errors(), Contains("cannot write"));
}

TEST_CASE("a process without a launcher writes its report and sets its status") {
  const Sandbox box;
  const Configuration configuration{.reportFile = box.path("out/report.json"), .errorExitCode = 9};
  CHECK(box.run([&] { return processFindings(configuration), 0; }) == 0);
  CHECK(countsIn(box.read("out/report.json")).empty());
  CHECK(box.run([&] { return processFindings(configuration).report(finding("a")), 3; }) == 3);
  CHECK(box.run([&] {
    processFindings({.sarifFile = box.path("log"), .suppressions = {"misaligned"}})
        .report(finding("a"));
    return 0;
  }) == 0);
  CHECK(box.errors() == "==Ocelot== 1 finding suppressed\n");
  CHECK_THAT(box.read("log"), Contains(R"("suppressed": 1)"));

  CHECK(box.run([&] {
    std::atexit([] { processFindings({}).report(finding("late")); });
    FindingSink& sink = processFindings(configuration);
    sink.preview(finding("a", 1));
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 1000; ++i) sink.report(finding("a"));
      });
    }
    return inChild([] { return 0; });  // The child of a fork has no findings.
  }) == 9);
  CHECK(countsIn(box.read("out/report.json")) == Counts{{"a", 4000}, {"late", 1}});
  CHECK(occurrences(box.errors(), "error: misaligned: about a") == 1);
}

}  // namespace
}  // namespace ocelot::test
