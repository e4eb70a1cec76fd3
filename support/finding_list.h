#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ocelot/trace/finding.h"

namespace ocelot {

// One without a key is known by its message.
inline void completeKey(Finding& finding) {
  if (finding.key.empty()) finding.key = finding.message;
}

// Findings in the order in which they were first made, each with the count of its duplicates.
class FindingList {
 public:
  static constexpr std::size_t kCapacity = 1000;

  // Whether it is new, and was kept.
  bool add(Finding finding);
  // Keeps it apart from the findings.
  void addSuppressed(Finding finding);
  void merge(const FindingList& other);

  std::span<const Finding> findings() const { return reported_.findings; }
  std::span<const Finding> suppressed() const { return suppressed_.findings; }
  bool empty() const { return findings().empty(); }
  // How often something was found that no longer fitted.
  std::uint64_t omitted() const { return reported_.omitted; }

  // The report. Bytes that are not UTF-8 become U+FFFD.
  std::string toJson() const;
  // Throws Error.
  static FindingList fromJson(std::string_view text);

 private:
  struct Distinct {
    bool add(Finding finding);

    std::vector<Finding> findings;
    std::map<std::pair<std::string, std::string>, std::size_t> indexByKindAndKey;
    std::uint64_t omitted = 0;
  };

  Distinct reported_, suppressed_;
};

}  // namespace ocelot
