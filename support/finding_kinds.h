#pragma once

#include <span>
#include <string_view>

namespace ocelot {

struct FindingKind {
  std::string_view name;
  std::string_view check;  // As --check spells it; empty if it needs none.
  std::string_view description;
};

// Those of Ocelot's own checkers. Other generators may have more.
std::span<const FindingKind> findingKinds();
// Null if it is not among them.
const FindingKind* findKind(std::string_view name);

}  // namespace ocelot
