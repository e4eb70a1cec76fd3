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

// Findings in the order in which they were first made, each with the count of its duplicates.
class FindingList {
 public:
  static constexpr std::size_t kCapacity = 1000;

  // Whether it is new, and was kept.
  bool add(Finding finding);
  void merge(const FindingList& other);

  std::span<const Finding> findings() const { return findings_; }
  bool empty() const { return findings_.empty(); }
  // How often something was found that no longer fitted.
  std::uint64_t omitted() const { return omitted_; }

  // The report. Bytes that are not UTF-8 become U+FFFD.
  std::string toJson() const;
  // Throws Error.
  static FindingList fromJson(std::string_view text);

 private:
  std::vector<Finding> findings_;
  std::map<std::pair<std::string, std::string>, std::size_t> indexByKindAndKey_;
  std::uint64_t omitted_ = 0;
};

}  // namespace ocelot
