// The table in support/checks.def, as data.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

namespace ocelot {

enum class Check : std::uint8_t {
#define OCELOT_CHECK(id, ...) id,
#include "support/checks.def"
#undef OCELOT_CHECK
};

struct FindingKind {
  std::string_view name, description;
  std::string_view check;  // Its name. Only findingKinds() fills it in; some kinds need none.
};

struct CheckInfo {
  Check id;
  std::string_view name;  // In --check, and in suppressions.
  std::string_view key;
  bool isDefault = false;
  bool runsOnNvidia = false;  // A GPU tells nothing of what its kernels do.
  std::vector<FindingKind> kinds;
};

std::span<const CheckInfo> allChecks();
const CheckInfo& infoOf(Check check);
std::set<Check> defaultChecks();

// Those that Ocelot itself reports. Plugins may have more.
std::span<const FindingKind> findingKinds();
// Null if it is not among them.
const FindingKind* findKind(std::string_view name);

}  // namespace ocelot
