// The shadows that this process has loaded. They stay for its life. Thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "executive/llvm/stepping/shadow.h"
#include "ptx/fatbin.h"

namespace ocelot::jit::stepping {

struct LoadedFunction {
  const ShadowPlan& module;
  const ShadowHead& head;
  const ShadowFunction& plan;
  Code entry;
  const SiteCode* sites;

  const SiteCode& siteOf(std::uint32_t instruction) const {
    return sites[plan.siteOf(instruction)];
  }
};

// An ELF object; empty if the text has no source lines. Throws Error.
std::string compileShadow(const ptx::PtxText& text);

// These two tell gdb of the texts that have source lines. A failure is a warning.
void loadShadows(const std::vector<ptx::PtxText>& texts);
void loadShadows(const void* image, unsigned architecture);

bool isShadowedKernel(std::string_view name);

class Shadow;
// Each gives null if there is none. The first reads all of the text.
const Shadow* findShadow(std::string_view text);
const LoadedFunction* findFunction(const Shadow* shadow, std::string_view name);

}  // namespace ocelot::jit::stepping
