#include "tools/parse/parse.h"

#include <fmt/core.h>
#include <malloc.h>

#include "ptx/printer.h"
#include "ptx/program_file.h"
#include "support/text.h"
#include "tools/exit_status.h"
#include "tools/parse/parallel.h"
#include "tools/parse/verdicts.h"

namespace ocelot::tools {
namespace {

using Modules = std::vector<std::shared_ptr<const ptx::Module>>;

// The modules of each program in the file.
std::vector<Modules> load(const std::string& path) {
  auto texts = ptx::readPrograms(path);
  std::vector<Modules> programs(texts.size());
  parallelFor(texts.size(), [&](std::size_t program) {
    for (auto& [name, text] : texts[program]) {
      programs[program].push_back(std::make_shared<ptx::Module>(std::move(text), std::move(name)));
    }
  });
  return programs;
}

void printModules(const std::vector<Modules>& programs) {
  const char* separator = "";
  for (const Modules& modules : programs) {
    for (const auto& module : modules) {
      fmt::print("{}{}", separator, ptx::print(*module));
      separator = "\n";
    }
  }
}

std::string describe(std::string_view kind, const Problem& problem) {
  const std::string through =
      problem.through.empty() ? "" : fmt::format(", because it uses {}", problem.through);
  return fmt::format("{} {} cannot run{}: {}", kind, problem.function, through, problem.reason);
}

std::string conclusion(const Verdicts& verdicts) {
  if (!verdicts.kernelProblems.empty()) {
    return counted(verdicts.kernelProblems.size(), "kernel") + " cannot run.";
  }
  if (verdicts.malformed) return "The PTX has errors.";
  return verdicts.kernels == 0 ? "There is nothing to run." : "Every kernel can run.";
}

int checkModules(const std::string& path, const std::vector<Modules>& programs) {
  std::vector<std::unique_ptr<ptx::Program>> linked;
  std::vector<const ptx::Program*> pointers;
  std::size_t moduleCount = 0, bytes = 0;
  for (const Modules& modules : programs) {
    pointers.push_back(linked.emplace_back(std::make_unique<ptx::Program>(modules)).get());
    moduleCount += modules.size();
    for (const auto& module : modules) bytes += module->text().size();
  }

  const Verdicts verdicts = judge(pointers);
  for (const Problem& problem : verdicts.kernelProblems) printError(describe("kernel", problem));
  for (const Problem& problem : verdicts.otherProblems) printWarning(describe("function", problem));
  fmt::print("{}: {} and {} in {}, {} of PTX. {}\n", path, counted(verdicts.kernels, "kernel"),
             counted(verdicts.functions, "device function"), counted(moduleCount, "module"),
             counted(bytes, "byte"), conclusion(verdicts));
  return verdicts.kernelProblems.empty() && !verdicts.malformed ? 0 : kFailure;
}

}  // namespace

int parse(const std::string& path, bool print) {
  // Each function takes and frees large arrays. Returning those to the kernel cost 30% of the time.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  try {
    const std::vector<Modules> programs = load(path);
    if (!print) return checkModules(path, programs);
    printModules(programs);
    return 0;
  } catch (const Error& error) {
    printError(error.what());
    return kFailure;
  }
}

}  // namespace ocelot::tools
