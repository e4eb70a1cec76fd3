#include "support/finding_list.h"

#include <nlohmann/json.hpp>

#include "support/diagnostics.h"

namespace ocelot {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLocation, file, line, column, function, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, message, locations, notes, key, count)

bool FindingList::add(Finding finding) {
  if (finding.key.empty()) finding.key = finding.message;
  std::pair identity{finding.kind, finding.key};
  if (const auto known = indexByKindAndKey_.find(identity); known != indexByKindAndKey_.end()) {
    findings_[known->second].count += finding.count;
    return false;
  }
  if (findings_.size() == kCapacity) {
    omitted_ += finding.count;
    return false;
  }
  indexByKindAndKey_.emplace(std::move(identity), findings_.size());
  findings_.push_back(std::move(finding));
  return true;
}

void FindingList::merge(const FindingList& other) {
  for (const Finding& finding : other.findings_) add(finding);
  omitted_ += other.omitted_;
}

std::string FindingList::toJson() const {
  Json report;
  report["findings"] = findings_;
  if (omitted_ != 0) report["omitted"] = omitted_;
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

FindingList FindingList::fromJson(std::string_view text) try {
  const Json report = Json::parse(text);
  FindingList list;
  for (const Json& finding : report.at("findings")) list.add(finding.get<Finding>());
  list.omitted_ += report.value("omitted", std::uint64_t{0});
  return list;
} catch (const Json::exception& error) {
  throw Error(error.what());
}

}  // namespace ocelot
