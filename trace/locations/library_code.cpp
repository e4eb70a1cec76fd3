#include "trace/locations/library_code.h"

#include <algorithm>
#include <string>

#include "support/files.h"
#include "support/text.h"

namespace ocelot::trace {
namespace {

// Without the return type, template arguments and parameters.
std::string qualifiedName(std::string_view name) {
  std::string result;
  int depth = 0;
  for (const char c : replaced(name, "(anonymous namespace)", "anonymous")) {
    if (c == '<') ++depth;
    if (depth == 0 && c == '(') break;
    if (depth == 0) result += c;
    if (c == '>' && depth > 0) --depth;
  }
  const std::size_t end = std::min(result.find("operator"), result.size());
  return result.substr(result.rfind(' ', end) + 1);
}

}  // namespace

bool isLibraryFile(std::string_view path) {
  constexpr std::string_view kPrefixes[] = {"/usr/include/", "/usr/lib/gcc/", "/usr/local/cuda"};
  constexpr std::string_view kParts[] = {"/include/c++/", "/x86_64-linux/include/", "/tmpxft_",
                                         ".cudafe1."};
  constexpr std::string_view kInclude = "/include/";
  if (std::ranges::any_of(kPrefixes, [&](auto prefix) { return path.starts_with(prefix); }) ||
      std::ranges::any_of(kParts, [&](auto part) { return path.find(part) != path.npos; })) {
    return true;
  }
  const std::size_t include = path.rfind(kInclude);
  return include != path.npos &&
         isRegularFile(std::string(path.substr(0, include + kInclude.size())) + "cuda_runtime.h");
}

bool isLaunchStub(std::string_view name) {
  return qualifiedName(name).starts_with("__device_stub_");
}

// A stub's name holds the mangled name of its kernel.
bool isKernelOfStub(std::string_view name, std::string_view stub) {
  const std::string qualified = qualifiedName(name);
  const std::string last = qualified.substr(qualified.rfind(':') + 1);
  return stub.find(std::to_string(last.size()) + last) != std::string_view::npos;
}

bool isLibraryFunction(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {
      "std::", "thrust::", "cub::", "cuda::", "cooperative_groups::", "__"};
  // The overloads in cuda_runtime.h. A user's own function may well begin with "cuda" too.
  constexpr std::string_view kWrappers[] = {"cudaMalloc",
                                            "cudaMallocHost",
                                            "cudaMallocManaged",
                                            "cudaMallocPitch",
                                            "cudaMallocAsync",
                                            "cudaMallocFromPoolAsync",
                                            "cudaHostAlloc",
                                            "cudaMemcpyToSymbol",
                                            "cudaMemcpyFromSymbol",
                                            "cudaLaunchKernel",
                                            "cudaMemcpyToSymbolAsync",
                                            "cudaMemcpyFromSymbolAsync",
                                            "cudaLaunchKernelEx",
                                            "cudaLaunchCooperativeKernel"};
  const std::string function = qualifiedName(name);
  return std::ranges::any_of(kPrefixes,
                             [&](auto prefix) { return function.starts_with(prefix); }) ||
         std::ranges::count(kWrappers, function) != 0;
}

}  // namespace ocelot::trace
