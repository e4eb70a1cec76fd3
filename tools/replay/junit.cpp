#include "tools/replay/junit.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/kernel_names.h"
#include "support/text.h"

namespace ocelot::tools {
namespace {

using checkpoint::Verdict;

// The length of the character that starts the text, or 0 unless it is UTF-8 that XML allows.
std::size_t lengthOfCharacter(std::string_view text) {
  const auto at = [text](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  if (at(0) < 0x80) return at(0) >= ' ' || at(0) == '\n' || at(0) == '\t' ? 1 : 0;
  const std::size_t length = at(0) >= 0xf0 ? 4 : at(0) >= 0xe0 ? 3 : 2;
  if (at(0) < 0xc0 || at(0) >= 0xf8 || text.size() < length) return 0;
  char32_t code = at(0) & (0x7f >> length);
  for (std::size_t index = 1; index < length; ++index) {
    if (at(index) >> 6 != 2) return 0;
    code = code << 6 | (at(index) & 0x3f);
  }
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool allowed =
      code < 0xd800 || (code >= 0xe000 && code < 0xfffe) || (code >= 0x10000 && code <= 0x10ffff);
  return allowed && code >= kLeast[length] ? length : 0;
}

std::string escaped(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const std::size_t length = lengthOfCharacter(text);
    switch (text.front()) {
      case '<': xml += "&lt;"; break;
      case '>': xml += "&gt;"; break;
      case '&': xml += "&amp;"; break;
      case '"': xml += "&quot;"; break;
      default: xml += length != 0 ? text.substr(0, length) : "?";
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return xml;
}

double secondsOf(const Verdict& verdict) {
  if (verdict.nanoseconds.empty()) return 0;
  return static_cast<double>(std::ranges::min(verdict.nanoseconds)) / 1e9;
}

std::string testCase(const std::string& file, const Verdict& verdict) {
  std::string xml = fmt::format(
      "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.6f}\">\n",
      escaped(verdict.kernel.empty() ? "unknown" : KernelName(verdict.kernel).qualified),
      escaped(file), secondsOf(verdict));
  if (verdict.status != Verdict::Status::Passed) {
    const char* const element = verdict.status == Verdict::Status::Failed    ? "failure"
                                : verdict.status == Verdict::Status::Skipped ? "skipped"
                                                                             : "error";
    xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", element,
                       escaped(verdict.reasons.front()), escaped(joined(verdict.reasons, "\n")));
  }
  if (!verdict.output.empty()) {
    xml += fmt::format("      <system-out>{}</system-out>\n", escaped(verdict.output));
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
