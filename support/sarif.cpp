#include "support/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/checks.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/finding_text.h"
#include "support/text.h"

namespace ocelot {
namespace {

using Json = nlohmann::json;

constexpr const char* kRoot = "SRCROOT";

std::string uriOf(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool isPlain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                         (c >= '0' && c <= '9') || contains("/-._~", {&c, 1});
    uri += isPlain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// Braces would be placeholders, and [a](b) a link.
Json message(std::string_view text) {
  return {{"text", replaced(replaced(replaced(text, "{", "{{"), "}", "}}"), "](", "] (")}};
}

bool hasLine(const SourceLocation& location) { return location.line > 0 && !location.file.empty(); }

bool isInProject(const SourceLocation& location) {
  return hasLine(location) && !displayPath(location.file).starts_with('/');
}

Json toJson(const SourceLocation& location) {
  Json result = Json::object();
  if (!location.role.empty()) result["message"] = message(location.role);
  if (!location.function.empty()) {
    result["logicalLocations"].push_back(
        {{"fullyQualifiedName", location.function}, {"kind", "function"}});
  }
  if (!hasLine(location)) return result;
  Json& physical = result["physicalLocation"];
  physical["artifactLocation"]["uri"] = uriOf(displayPath(location.file));
  if (isInProject(location)) physical["artifactLocation"]["uriBaseId"] = kRoot;
  physical["region"]["startLine"] = location.line;
  if (location.column > 0) physical["region"]["startColumn"] = location.column;
  return result;
}

// A review can only show the project's own lines, so a mistake in a library goes to its caller.
const SourceLocation* primaryOf(std::span<const SourceLocation> locations) {
  if (locations.empty()) return nullptr;
  const auto chainEnd = std::find_if_not(locations.begin() + 1, locations.end(), continuesChain);
  const auto own = std::find_if(locations.begin(), chainEnd, isInProject);
  return own == chainEnd ? &locations.front() : &*own;
}

Json toJson(const Finding& finding, std::size_t ruleIndex) {
  std::string text = finding.message;
  for (const std::string& note : finding.notes) text += '\n' + note;
  Json result{
      {"ruleId", finding.kind},     {"ruleIndex", ruleIndex},
      {"level", "error"},           {"message", message(text)},
      {"locations", Json::array()}, {"occurrenceCount", std::max<std::uint64_t>(finding.count, 1)}};
  if (!finding.kernel.empty()) result["properties"]["kernel"] = demangle(finding.kernel);
  const SourceLocation* primary = primaryOf(finding.locations);
  for (const SourceLocation& location : finding.locations) {
    Json entry = toJson(location);
    if (&location == primary) {
      result["locations"].push_back(std::move(entry));
    } else if (hasLine(location)) {
      entry["id"] = &location - finding.locations.data();
      result["relatedLocations"].push_back(std::move(entry));
    }
  }
  return result;
}

Json ruleFor(const std::string& kind) {
  const FindingKind* known = findKind(kind);
  return {{"id", kind}, {"shortDescription", message(known ? known->description : kind)}};
}

}  // namespace

std::string toSarif(const FindingList& list) {
  std::vector<std::string> kinds;
  Json rules = Json::array(), results = Json::array();
  for (const Finding& finding : list.findings()) {
    const std::size_t index = std::ranges::find(kinds, finding.kind) - kinds.begin();
    if (index == kinds.size()) {
      kinds.push_back(finding.kind);
      rules.push_back(ruleFor(finding.kind));
    }
    results.push_back(toJson(finding, index));
  }

  Json run;
  run["tool"]["driver"] = {{"name", "Ocelot"}, {"version", OCELOT_VERSION}, {"rules", rules}};
  run["originalUriBaseIds"][kRoot]["uri"] = uriOf(workingDirectory());
  run["results"] = std::move(results);
  run["properties"] = {{"suppressed", list.suppressed().size()}, {"omitted", list.omitted()}};
  Json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ocelot
