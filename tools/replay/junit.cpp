#include "tools/replay/junit.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/kernel_names.h"
#include "support/quoting.h"
#include "support/text.h"

namespace ocelot::tools {
namespace {

using checkpoint::Verdict;

double secondsOf(const Verdict& verdict) {
  if (verdict.nanoseconds.empty()) return 0;
  return static_cast<double>(std::ranges::min(verdict.nanoseconds)) / 1e9;
}

std::string testCase(const std::string& file, const Verdict& verdict) {
  std::string xml = fmt::format(
      "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.6f}\">\n",
      xmlText(verdict.kernel.empty() ? "unknown" : KernelName(verdict.kernel).qualified),
      xmlText(file), secondsOf(verdict));
  if (verdict.status != Verdict::Status::Passed) {
    const char* const element = verdict.status == Verdict::Status::Failed    ? "failure"
                                : verdict.status == Verdict::Status::Skipped ? "skipped"
                                                                             : "error";
    xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", element,
                       xmlText(verdict.reasons.front()), xmlText(joined(verdict.reasons, "\n")));
  }
  if (!verdict.output.empty()) {
    xml += fmt::format("      <system-out>{}</system-out>\n", xmlText(verdict.output));
  }
  return xml + "    </testcase>\n";
}

}  // namespace

std::string junitXml(const std::vector<std::string>& files, const std::vector<Verdict>& verdicts) {
  std::string cases;
  double seconds = 0;
  for (std::size_t index = 0; index < files.size(); ++index) {
    cases += testCase(files[index], verdicts[index]);
    seconds += secondsOf(verdicts[index]);
  }
  const auto count = [&](Verdict::Status status) {
    return std::ranges::count(verdicts, status, &Verdict::status);
  };
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"ocelot replay\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\" time=\"{:.6f}\">\n{}  </testsuite>\n</testsuites>\n",
      files.size(), count(Verdict::Status::Failed), count(Verdict::Status::Unreadable),
      count(Verdict::Status::Skipped), seconds, cases);
}

}  // namespace ocelot::tools
