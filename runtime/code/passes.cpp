#include "runtime/code/passes.h"

#include <fmt/core.h>

#include <mutex>

#include "support/diagnostics.h"

namespace ocelot::runtime {
namespace {

std::mutex mutex;

std::vector<transforms::Pass*>& passes() {
  static auto& all = *new std::vector<transforms::Pass*>;
  return all;
}

}  // namespace

void addPass(transforms::Pass& pass) {
  const std::lock_guard lock(mutex);
  passes().push_back(&pass);
}

void removePass(transforms::Pass& pass) {
  const std::lock_guard lock(mutex);
  std::erase(passes(), &pass);
}

void clearPasses() {
  const std::lock_guard lock(mutex);
  passes().clear();
}

std::vector<ptx::PtxText> afterPasses(std::vector<ptx::PtxText> texts) {
  const std::lock_guard lock(mutex);
  for (ptx::PtxText& unit : texts) {
    try {
      for (transforms::Pass* pass : passes()) pass->run(unit.name, unit.text);
    } catch (const std::exception& error) {
      throw Error(fmt::format("a pass failed on {}: {}", unit.name, error.what()));
    }
  }
  return texts;
}

}  // namespace ocelot::runtime
