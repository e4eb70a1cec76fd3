// Findings that the user knows of, and does not want reported.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/finding.h"

namespace ocelot {

// A rule such as "kind=race kernel=reduce* file=third_party/scan.cuh:12". All its conditions must
// hold, and an empty one always does.
struct Suppression {
  // Throws Error, which says what was expected.
  static Suppression parse(std::string_view rule);

  bool matches(const Finding& finding) const;

  std::string kind, kernel, file;
  int line = 0;
};

inline constexpr std::size_t kLargestSuppressionsFile = std::size_t{1} << 20;

// The rules in the text of a file, one to a line. Throws Error: "NAME:LINE: expected ...".
std::vector<Suppression> parseSuppressions(std::string_view text, std::string_view name);

struct Configuration;
// Its rules, and those of its files. Throws Error.
std::vector<Suppression> loadSuppressions(const Configuration& configuration);

// They are no error, since a plugin may have kinds of its own.
void warnOfUnknownKinds(std::span<const Suppression> rules);

}  // namespace ocelot
