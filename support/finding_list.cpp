#include "support/finding_list.h"

#include <nlohmann/json.hpp>

#include "support/diagnostics.h"

namespace ocelot {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLocation, file, line, column, function, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, message, locations, notes, key, count, kernel)

bool FindingList::Distinct::add(Finding finding) {
  completeKey(finding);
  std::pair identity{finding.kind, finding.key};
  if (const auto known = indexByKindAndKey.find(identity); known != indexByKindAndKey.end()) {
    findings[known->second].count += finding.count;
    return false;
  }
  if (findings.size() == kCapacity) {
    omitted += finding.count;
    return false;
  }
  indexByKindAndKey.emplace(std::move(identity), findings.size());
  findings.push_back(std::move(finding));
  return true;
}

bool FindingList::add(Finding finding) { return reported_.add(std::move(finding)); }

void FindingList::addSuppressed(Finding finding) { suppressed_.add(std::move(finding)); }

void FindingList::merge(const FindingList& other) {
  for (const Finding& finding : other.findings()) add(finding);
  for (const Finding& finding : other.suppressed()) addSuppressed(finding);
  reported_.omitted += other.omitted();
}

std::string FindingList::toJson() const {
  Json report;
  report["findings"] = reported_.findings;
  if (omitted() != 0) report["omitted"] = omitted();
  if (!suppressed().empty()) report["suppressed"] = suppressed_.findings;
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

FindingList FindingList::fromJson(std::string_view text) try {
  const Json report = Json::parse(text);
  FindingList list;
  for (const Json& finding : report.at("findings")) list.add(finding.get<Finding>());
  for (const Json& finding : report.value("suppressed", Json::array())) {
    list.addSuppressed(finding.get<Finding>());
  }
  list.reported_.omitted += report.value("omitted", std::uint64_t{0});
  return list;
} catch (const Json::exception& error) {
  throw Error(error.what());
}

}  // namespace ocelot
