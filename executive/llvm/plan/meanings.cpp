#include "executive/llvm/plan/meanings.h"

#include <unordered_map>

#include "executive/llvm/semantics.h"

namespace ocelot::jit {

const KnownMeaning* findMeaning(emulated::LaneFunction function) {
  static const auto& kKnown = *[] {
    struct Entry {
      emulated::LaneFunction function;
      Rule rule;
      bool ignoresNans;
    };
    const Entry entries[] = {
#define MEANING(rule, ...) {emulated::laneFunctionOf<__VA_ARGS__>(), Rule::rule, false},
#define ARITHMETIC(...) {emulated::laneFunctionOf<__VA_ARGS__>(), Rule::None, true},
#include "executive/llvm/meanings.def"
    };
    auto& known = *new std::unordered_map<emulated::LaneFunction, KnownMeaning>;
    Index number = 0;
    for (const Entry& entry : entries)
      known[entry.function] = {number++, entry.rule, entry.ignoresNans};
    return &known;
  }();
  const auto found = kKnown.find(function);
  return found != kKnown.end() ? &found->second : nullptr;
}

}  // namespace ocelot::jit
