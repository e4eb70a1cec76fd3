// Device code that the application hands to the driver: PTX, fatbins, and what cuLink has made.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "ptx/fatbin.h"
#include "runtime/api.h"

namespace ocelot::runtime {

using Texts = std::vector<ptx::PtxText>;

// The compiler's options. Only those about the logs have an effect. The arrays must outlive it.
class JitOptions {
 public:
  JitOptions() = default;
  JitOptions(unsigned count, const CUjit_option* options, void** values);

  // Puts the reason into the error log and on stderr.
  [[noreturn]] void refuse(CUresult status, const std::string& reason) const;

 private:
  char* errorLog_ = nullptr;
  std::size_t errorLogBytes_ = 0;
  void** errorLogUsed_ = nullptr;
};

Texts readImage(const void* image, const JitOptions& options);
Texts readImage(std::span<const std::byte> image, const std::string& name,
                const JitOptions& options);
Texts readImageFile(const char* path, const JitOptions& options);

// Refuses texts that do not link, and returns the names of their kernels. PTX that was given bare
// is read in full, as by the driver's compiler; what nvcc packed is read only when it runs.
std::vector<std::string> checkLink(const Texts& texts, const JitOptions& options);

// One image that holds all the texts. It can be saved, and loaded by another process.
std::string packImage(const Texts& texts);

}  // namespace ocelot::runtime
