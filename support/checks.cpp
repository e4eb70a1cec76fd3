#include "support/checks.h"

#include <algorithm>

namespace ocelot {

std::span<const CheckInfo> allChecks() {
  // Never destroyed, nor are the kinds: static destructors make mistakes too.
  static const auto& checks = *new std::vector<CheckInfo>{
#define OCELOT_CHECK(identifier, ...) {.id = Check::identifier, __VA_ARGS__},
#include "support/checks.def"
#undef OCELOT_CHECK
  };
  return checks;
}

const CheckInfo& infoOf(Check check) { return allChecks()[static_cast<std::size_t>(check)]; }

std::set<Check> defaultChecks() {
  std::set<Check> checks;
  for (const CheckInfo& check : allChecks()) {
    if (check.isDefault) checks.insert(check.id);
  }
  return checks;
}

std::span<const FindingKind> findingKinds() {
  static const auto& kinds = *new auto([] {
    std::vector<FindingKind> all;
    for (const CheckInfo& check : allChecks()) {
      for (const FindingKind& kind : check.kinds)
        all.push_back({kind.name, kind.description, check.name});
    }
    all.push_back({"timeout", "A launch took longer than --timeout allows"});
    all.push_back({"interrupted", "A signal such as that of Ctrl-C ended a launch"});
    return all;
  }());
  return kinds;
}

const FindingKind* findKind(std::string_view name) {
  const std::span kinds = findingKinds();
  const auto found = std::ranges::find(kinds, name, &FindingKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

}  // namespace ocelot
