#include "support/kernel_selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "support/configuration.h"
#include "support/diagnostics.h"
#include "support/kernel_names.h"
#include "support/text.h"

namespace ocelot {
namespace {

class Selection {
 public:
  static Selection& instance() {
    // Never destroyed: static destructors launch kernels too.
    static auto* const selection = new Selection(configuration());
    return *selection;
  }

  bool includes(std::string_view kernel) {
    if (included_.empty() && excluded_.empty()) return true;
    const std::lock_guard lock(mutex_);
    if (const auto known = answers_.find(kernel); known != answers_.end()) return known->second;
    const KernelName name(kernel);
    const bool isIncluded = included_.empty() || included_.matches(name);
    anyIncluded_ = anyIncluded_ || isIncluded;
    if (answers_.empty()) std::atexit([] { instance().warnIfNoneMatched(); });
    return answers_[name.mangled] = isIncluded && !excluded_.matches(name);
  }

 private:
  explicit Selection(const Configuration& configuration)
      : included_(configuration.kernelNames), excluded_(configuration.excludedKernelNames) {}

  // A misspelt name must not look like a clean run.
  void warnIfNoneMatched() {
    const std::lock_guard lock(mutex_);
    if (anyIncluded_) return;
    printWarning(fmt::format("no kernel was checked: '{}' matches none that ran, such as {}",
                             printable(joined(configuration().kernelNames)),
                             printable(KernelName(answers_.begin()->first).instantiated)));
  }

  const KernelFilter included_, excluded_;
  std::mutex mutex_;
  std::map<std::string, bool, std::less<>> answers_;
  bool anyIncluded_ = false;
};

}  // namespace

bool isCheckedKernel(std::string_view kernel) { return Selection::instance().includes(kernel); }

}  // namespace ocelot
