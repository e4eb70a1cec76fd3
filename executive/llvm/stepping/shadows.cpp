#include "executive/llvm/stepping/shadows.h"

#include <fmt/core.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "executive/llvm/backend_loader.h"
#include "support/text.h"

namespace ocelot::jit::stepping {

class Shadow {
 public:
  Shadow(ShadowPlan plan, const void* table) : plan_(std::move(plan)) {
    const auto* head = static_cast<const ShadowHead*>(table);
    const auto* entry = reinterpret_cast<const Code*>(head + 1);
    for (const ShadowFunction& function : plan_.functions) {
      const auto* sites = reinterpret_cast<const SiteCode*>(entry + 1);
      functions_.emplace(function.name, LoadedFunction{plan_, *head, function, *entry, sites});
      entry = reinterpret_cast<const Code*>(sites + function.sites.size());
    }
  }

  const LoadedFunction* find(std::string_view name) const {
    const auto found = functions_.find(name);
    return found != functions_.end() ? &found->second : nullptr;
  }

 private:
  const ShadowPlan plan_;
  std::map<std::string_view, LoadedFunction> functions_;
};

namespace {

struct Shadows {
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<Shadow>, std::less<>> byText;  // Null after a failure.
  std::set<std::string, std::less<>> kernels;
};

Shadows& shadows() {
  static Shadows& all = *new Shadows;
  return all;
}

bool hasLines(const ptx::PtxText& text) { return contains(text.text, ".file"); }

std::string compile(const ShadowPlan& plan) {
  if (plan.functions.empty()) return {};
  std::string reason;
  std::string object = BackendUse()->compileShadow(plan, reason);
  if (object.empty()) throw Error(reason);
  return object;
}

void load(Shadows& all, const ptx::PtxText& text) {
  const ptx::Module module(text.text, text.name);
  const auto [entry, isNew] = all.byText.try_emplace(module.text());
  if (!isNew) return;
  ShadowPlan plan = planShadow(module);
  const std::string object = compile(plan);
  if (object.empty()) return;
  std::string reason;
  const void* const table = BackendUse()->linkShadow(object, reason);
  if (table == nullptr) throw Error(reason);
  for (const ShadowFunction& function : plan.functions) {
    if (function.isKernel) all.kernels.insert(function.name);
  }
  entry->second = std::make_unique<Shadow>(std::move(plan), table);
}

}  // namespace

std::string compileShadow(const ptx::PtxText& text) {
  return hasLines(text) ? compile(planShadow(ptx::Module(text.text, text.name))) : std::string();
}

void loadShadows(const std::vector<ptx::PtxText>& texts) {
  Shadows& all = shadows();
  const std::lock_guard lock(all.mutex);
  for (const ptx::PtxText& text : texts) {
    try {
      if (hasLines(text)) load(all, text);
    } catch (const Error& error) {
      printWarning(fmt::format("gdb cannot stop in {}: {}", text.name, error.what()));
    }
  }
}

void loadShadows(const void* image, unsigned architecture) {
  try {
    loadShadows(ptx::extractFromImage(image, architecture));
  } catch (const Error&) {
    // The program hears of it if it uses the image.
  }
}

bool isShadowedKernel(std::string_view name) {
  const std::lock_guard lock(shadows().mutex);
  return shadows().kernels.contains(name);
}

const Shadow* findShadow(std::string_view text) {
  const std::lock_guard lock(shadows().mutex);
  const auto found = shadows().byText.find(text);
  return found != shadows().byText.end() ? found->second.get() : nullptr;
}

const LoadedFunction* findFunction(const Shadow* shadow, std::string_view name) {
  return shadow != nullptr ? shadow->find(name) : nullptr;
}

}  // namespace ocelot::jit::stepping
