// How users name kernels, to choose those that are checked or to suppress their findings.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot {

struct KernelName {
  explicit KernelName(std::string_view mangled);

  // Whether the pattern, in which * and ? are wildcards, is the mangled name, the signature, or the
  // name with or without its namespaces and template arguments. Spaces do not count.
  bool matches(std::string_view pattern) const;

  std::string mangled;
  std::string signature;     // "void ns::scan<int>(int*)"
  std::string instantiated;  // "ns::scan<int>"
  std::string qualified;     // "ns::scan"
};

// The filters of --kernel-name and --kernel-name-exclude. Each is a pattern as above, or as in
// compute-sanitizer a list of kne=NAME and kns=SUBSTRING, or regex=EXPRESSION.
class KernelFilter {
 public:
  // Throws Error, which says what is wrong with a filter.
  explicit KernelFilter(std::span<const std::string> filters);

  bool empty() const { return tests_.empty(); }
  bool matches(const KernelName& name) const;

 private:
  void add(std::string_view filter);

  std::vector<std::function<bool(const KernelName&)>> tests_;
};

}  // namespace ocelot
