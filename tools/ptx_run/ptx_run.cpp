// libgpuocelot.so: runs a kernel on ordinary host memory, in one call. See docs/clients.md.
#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "executive/memory/address_map.h"
#include "support/diagnostics.h"

namespace ocelot::tools {
namespace {

constexpr std::size_t kMostCachedModules = 1024;

void check(CUresult status, const char* step) {
  if (status == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  cuGetErrorName(status, &name);
  throw Error(fmt::format("{} failed with {}", step, name));
}

struct Range {
  Address begin, end;
};

// Neighbours are joined, because one access or copy may span them.
std::vector<Range> readableHostMemory() {
  std::ifstream maps("/proc/self/maps");
  if (!maps) throw Error("cannot read /proc/self/maps");
  std::vector<Range> ranges;
  Range range{};
  char dash = 0;
  for (std::string rest;
       maps >> std::hex >> range.begin >> dash >> range.end >> std::ws && getline(maps, rest);) {
    const bool inArena = range.begin >= executive::kArenaBase && range.end <= executive::kArenaEnd;
    if (inArena || !rest.starts_with('r')) continue;
    // The map may change while it is read, and then a part can be listed twice.
    if (!ranges.empty() && range.begin <= ranges.back().end) {
      ranges.back().end = std::max(ranges.back().end, range.end);
    } else {
      ranges.push_back(range);
    }
  }
  return ranges;
}

std::vector<void*> pointersTo(void** values, int count, CUfunction kernel) {
  std::vector<void*> pointers;
  std::size_t offset = 0, size = 0;
  for (int i = 0; cuFuncGetParamInfo(kernel, i, &offset, &size) == CUDA_SUCCESS; ++i) {
    if (values == nullptr || i >= count) throw Error(fmt::format("argument {} is missing", i + 1));
    if (size > sizeof(void*)) throw Error(fmt::format("parameter {} exceeds 64 bits", i + 1));
    pointers.push_back(static_cast<void*>(values + i));
  }
  return pointers;
}

struct Request {
  const char* source;
  int argumentCount;
  void** arguments;
  std::array<int, 3> block, grid;
  int sharedBytes;
};

class Runner {
 public:
  Runner() {
    check(cuInit(0), "starting the device");
    check(cuCtxCreate(&context_, nullptr, 0, 0), "making a context");
    check(cuCtxPopCurrent(nullptr), "leaving the context");
  }

  void run(const Request& request) {
    const std::lock_guard lock(mutex_);
    check(cuCtxPushCurrent(context_), "entering the context");
    const std::vector<Range> ranges = readableHostMemory();
    for (const auto [begin, end] : ranges) {
      check(cuMemHostRegister(reinterpret_cast<void*>(begin), end - begin, 0),
            "registering host memory");
    }
    launch(request);
    for (const Range& range : ranges) {
      check(cuMemHostUnregister(reinterpret_cast<void*>(range.begin)), "releasing host memory");
    }
    check(cuCtxPopCurrent(nullptr), "leaving the context");
  }

 private:
  void launch(const Request& request) {
    CUfunction kernel = nullptr;
    check(cuModuleEnumerateFunctions(&kernel, 1, moduleFor(request.source)), "finding the kernel");
    if (kernel == nullptr) throw Error("the module has no kernel");
    std::vector<void*> pointers = pointersTo(request.arguments, request.argumentCount, kernel);
    check(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             request.sharedBytes),
          "reserving shared memory");
    const auto &grid = request.grid, &block = request.block;
    check(cuLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                         request.sharedBytes, nullptr, pointers.data(), nullptr),
          "the launch");
    check(cuCtxSynchronize(), "the kernel");
  }

  CUmodule moduleFor(const char* source) {
    if (source == nullptr) throw Error("the source is null");
    if (const auto found = modules_.find(source); found != modules_.end()) return found->second;
    if (modules_.size() == kMostCachedModules) {
      check(cuModuleUnload(modules_.extract(modules_.begin()).mapped()), "unloading a module");
    }
    CUmodule module = nullptr;
    check(cuModuleLoadData(&module, source), "loading the module");
    return modules_[source] = module;
  }

  std::mutex mutex_;
  CUcontext context_ = nullptr;
  std::unordered_map<std::string, CUmodule> modules_;
};

}  // namespace
}  // namespace ocelot::tools

// It has no way to return an error, so a failure ends the process.
// NOLINTNEXTLINE(readability-identifier-naming): callers look it up by this name.
extern "C" [[gnu::visibility("default")]] void ptx_run(const char* source, int argumentCount,
                                                       void** arguments, int blockX, int blockY,
                                                       int blockZ, int gridX, int gridY, int gridZ,
                                                       int sharedBytes) {
  try {
    static auto& runner = *new ocelot::tools::Runner;
    runner.run({source,
                argumentCount,
                arguments,
                {blockX, blockY, blockZ},
                {gridX, gridY, gridZ},
                sharedBytes});
  } catch (const std::exception& error) {
    ocelot::printError(fmt::format("ptx_run: {}", error.what()));
    std::abort();
  }
}
