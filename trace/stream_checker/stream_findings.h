#pragma once

#include <functional>
#include <set>
#include <tuple>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "trace/stream_checker/history.h"

namespace ocelot::trace {

// Puts into words what the checkers of streams find.
class StreamFindings {
 public:
  // A finding that is still to be worded. That takes the loader's lock, under which a library's
  // constructor may call CUDA, so it must wait until the checker's own lock is free.
  using Deferred = std::function<void()>;

  explicit StreamFindings(GeneratorServices& services) : services_(services) {}

  void reportRace(const Access& first, const Access& second, Address address);
  void reportEarlyUse(const Access& use, const std::shared_ptr<const Work>& allocation,
                      Address address);
  void reportLateUse(const Access& use, const std::shared_ptr<const Work>& free, Address address);

  std::vector<Deferred> take();

 private:
  enum class Mistake : std::uint8_t { Race, EarlyUse, UseAfterFree, UnorderedFree };

  void defer(Mistake mistake, const Access& first, const Access& second, Address address);
  Finding explain(Mistake mistake, const Access& first, const Access& second,
                  Address address) const;
  std::string addAccess(Finding& finding, const Access& access) const;

  GeneratorServices& services_;
  std::vector<Deferred> deferred_;
  // Each pair is told once for each piece of work, not once for each page.
  std::set<std::tuple<const Work*, const Site*, const Work*, const Site*>> pairs_;
};

}  // namespace ocelot::trace
