#include "support/suppressions.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "support/checks.h"
#include "support/configuration.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/finding_text.h"
#include "support/kernel_names.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr std::string_view kSeparators = " \t,;";
constexpr std::size_t kLongestRule = 8192;

struct Key {
  std::string_view name;
  std::string Suppression::* member;
};
constexpr Key kKeys[] = {
    {"kind", &Suppression::kind}, {"kernel", &Suppression::kernel}, {"file", &Suppression::file}};

[[noreturn]] void expectedRule(std::string_view found) {
  throw Error(fmt::format("expected kind=KIND, kernel=NAME or file=PATH but found '{}'",
                          printable(found, 60)));
}

// Removes "KEY=" or "KEY:" from the start of the text. "kernel::run" is a name, not a key.
const Key* takeKey(std::string_view& text) {
  for (const Key& key : kKeys) {
    if (lowerCase(text.substr(0, key.name.size())) != key.name) continue;
    const std::string_view rest = trimmed(text.substr(key.name.size()));
    if (!rest.starts_with('=') && (!rest.starts_with(':') || rest.starts_with("::"))) continue;
    text = trimmed(rest.substr(1));
    return &key;
  }
  return nullptr;
}

void skipSeparators(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
}

// A value may hold spaces and commas: it ends at its closing quote, or else before the next key.
std::string_view takeValue(std::string_view& text) {
  const std::string_view whole = text;
  if (whole.starts_with('"') || whole.starts_with('\'')) {
    const std::size_t end = whole.find(whole.front(), 1);
    if (end == std::string_view::npos) throw Error("a closing quote is missing");
    text.remove_prefix(end + 1);
    skipSeparators(text);
    return whole.substr(1, end - 1);
  }
  std::string_view value;
  for (std::string_view next = text; !text.empty() && !takeKey(next); next = text) {
    text.remove_prefix(std::min(text.find_first_of(kSeparators), text.size()));
    value = whole.substr(0, whole.size() - text.size());
    skipSeparators(text);
  }
  if (contains(value, "=")) expectedRule(value);
  return value;
}

// Removes ":NUMBER" from the end of the path.
std::optional<int> takeNumber(std::string& path) {
  const std::size_t colon = path.rfind(':');
  if (colon == std::string::npos) return std::nullopt;
  int number = 0;
  const char* const end = path.data() + path.size();
  const auto result = std::from_chars(path.data() + colon + 1, end, number);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  path.resize(colon);
  return number;
}

void normalizeFile(Suppression& rule) {
  // A compiler's message has a column after the line.
  while (const std::optional<int> number = takeNumber(rule.file)) rule.line = *number;
  rule.file = normalPath(replaced(rule.file, "\\", "/"));
  while (rule.file.starts_with("../")) rule.file.erase(0, 3);
  if (rule.file.empty()) throw Error("expected a value for file");
  if (rule.file.ends_with('/')) rule.file += '*';
}

bool kindMatches(std::string_view pattern, std::string_view kind) {
  const FindingKind* known = findKind(kind);
  return matchesWildcards(pattern, kind) || (known != nullptr && known->check == pattern);
}

bool isKnownKind(std::string_view pattern) {
  return std::ranges::any_of(
      findingKinds(), [&](const FindingKind& kind) { return kindMatches(pattern, kind.name); });
}

// The pattern names the file, or one of its folders, by as many of its last parts as it has.
bool fileMatches(const std::string& pattern, const std::string& file) {
  const std::string anywhere = pattern.starts_with('/') ? pattern : "*/" + pattern;
  const std::string path = (file.starts_with('/') ? "" : "/") + normalPath(file);
  return matchesWildcards(anywhere, path) || matchesWildcards(anywhere + "/*", path);
}

// Where the memory came from is not where the mistake is, unless that is all there is, as in a
// leak.
bool happensAt(const Finding& finding, const std::string& file, int line) {
  bool isHistory = false;
  for (const SourceLocation& location : finding.locations) {
    if (!continuesChain(location) && &location != finding.locations.data()) {
      isHistory = location.role == "allocated" || location.role == "freed";
    }
    if (isHistory || location.file.empty() || (line != 0 && location.line != line)) continue;
    if (fileMatches(file, location.file)) return true;
  }
  return false;
}

// A comment starts with # or //, at the start of the line or after a space, and not in a value's
// quotes.
std::string_view withoutComment(std::string_view line) {
  const auto followsKey = [&](std::size_t at) {
    const std::string_view before = line.substr(0, line.substr(0, at).find_last_not_of(" \t") + 1);
    return before.ends_with('=') || before.ends_with(':');
  };
  for (std::size_t i = 0; i < line.size(); ++i) {
    if ((line[i] == '"' || line[i] == '\'') && followsKey(i)) {
      i = std::min(line.find(line[i], i + 1), line.size());
    } else if (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t') {
      if (line[i] == '#' || line.substr(i).starts_with("//")) return line.substr(0, i);
    }
  }
  return line;
}

}  // namespace

Suppression Suppression::parse(std::string_view rule) {
  if (rule.size() > kLongestRule) {
    throw Error(fmt::format("a rule may have at most {}", counted(kLongestRule, "character")));
  }
  Suppression result;
  std::string_view rest = trimmed(rule);
  bool kindHasKey = true;
  do {
    const Key* key = takeKey(rest);
    // A rule may start with its kind alone.
    if (key == nullptr && rest.data() != trimmed(rule).data()) expectedRule(rest);
    if (key == nullptr) kindHasKey = false, key = &kKeys[0];
    std::string& member = result.*key->member;
    if (!member.empty()) throw Error(fmt::format("{} is given twice; write two rules", key->name));
    member = trimmed(takeValue(rest));
    if (member.empty()) throw Error(fmt::format("expected a value for {}", key->name));
  } while (!rest.empty());

  const std::string typed = result.kind;
  result.kind = replaced(replaced(lowerCase(typed), "_", "-"), " ", "-");
  if (!kindHasKey && !isKnownKind(result.kind)) expectedRule(typed);
  if (!result.file.empty()) normalizeFile(result);
  return result;
}

bool Suppression::matches(const Finding& finding) const {
  return (kind.empty() || kindMatches(kind, lowerCase(finding.kind))) &&
         (file.empty() || happensAt(finding, file, line)) &&
         (kernel.empty() ||
          (!finding.kernel.empty() && KernelName(finding.kernel).matches(kernel)));
}

void warnOfUnknownKinds(std::span<const Suppression> rules) {
  std::set<std::string> unknown;
  for (const Suppression& rule : rules) {
    if (!rule.kind.empty() && !isKnownKind(rule.kind)) unknown.insert(printable(rule.kind, 60));
  }
  for (const std::string& kind : unknown) {
    const auto distance = [&](const FindingKind& known) { return editDistance(kind, known.name); };
    printWarning(fmt::format("a suppression names the unknown kind '{}'; the nearest is '{}'", kind,
                             std::ranges::min(findingKinds(), {}, distance).name));
  }
}

std::vector<Suppression> parseSuppressions(std::string_view text, std::string_view name) {
  std::vector<Suppression> rules;
  int number = 0;
  for (const std::string& line : splitLines(plainText(text))) {
    ++number;
    const std::string_view rule = trimmed(withoutComment(line));
    if (rule.empty()) continue;
    try {
      if (rule.starts_with('<')) {
        throw Error(
            "compute-sanitizer's XML is not read; write rules such as kind=race kernel=NAME");
      }
      rules.push_back(Suppression::parse(rule));
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}", name, number, error.what()));
    }
  }
  return rules;
}

std::vector<Suppression> loadSuppressions(const Configuration& configuration) {
  std::vector<Suppression> rules;
  for (const std::string& rule : configuration.suppressions) {
    rules.push_back(Suppression::parse(rule));
  }
  for (const std::string& file : configuration.suppressionFiles) {
    if (isStream(file)) {
      throw Error(fmt::format("{} is not a file: each process reads the suppressions", file));
    }
    const std::vector<Suppression> more =
        parseSuppressions(readFile(file, kLargestSuppressionsFile), displayPath(file));
    rules.insert(rules.end(), more.begin(), more.end());
  }
  return rules;
}

}  // namespace ocelot
