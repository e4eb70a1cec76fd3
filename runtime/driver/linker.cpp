// The linker, which gathers PTX into one image.
#include <algorithm>
#include <iterator>

#include "runtime/call.h"
#include "runtime/code/image.h"
#include "runtime/contexts/context.h"

using namespace ocelot::runtime;

namespace {

// Used by one thread at a time.
struct Linker final : Handled<Linker, CUlinkState> {
  explicit Linker(const JitOptions& given) : options(given) {}

  void add(CUjitInputType type, Texts more) {
    // An archive is the device runtime or the like, of which a linker takes only what is used.
    if (type != CU_JIT_INPUT_LIBRARY || !isDeviceRuntime(more)) {
      std::ranges::move(more, std::back_inserter(texts));
    }
  }

  static bool isDeviceRuntime(const Texts& candidates) {
    return std::ranges::any_of(candidates, [](const ocelot::ptx::PtxText& candidate) {
      return candidate.text.find("__cuda_syscall") != std::string::npos;
    });
  }

  const JitOptions options;
  Texts texts;
  std::string image;
};

void requireLinkable(CUjitInputType type) {
  require(static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES);
  if (type == CU_JIT_INPUT_NVVM) failUnsupported("NVVM input");
}

}  // namespace

OCELOT_API CUresult cuLinkCreate_v2(unsigned count, CUjit_option* keys, void** values,
                                    CUlinkState* state) {
  return driverCall(__func__, [&] {
    Context::current();
    require(state != nullptr);
    *state = Linker::makePublished(nullptr, JitOptions(count, keys, values))->handle();
  });
}

OCELOT_API CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void* data,
                                     size_t bytes, const char* name, unsigned, CUjit_option*,
                                     void**) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Linker> linker = Linker::of(state);
    requireLinkable(type);
    require(data != nullptr && bytes != 0);
    const std::span image(static_cast<const std::byte*>(data), bytes);
    linker->add(type, readImage(image, name != nullptr ? name : "input", linker->options));
  });
}

OCELOT_API CUresult cuLinkAddFile_v2(CUlinkState state, CUjitInputType type, const char* path,
                                     unsigned, CUjit_option*, void**) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Linker> linker = Linker::of(state);
    requireLinkable(type);
    linker->add(type, readImageFile(path, linker->options));
  });
}

OCELOT_API CUresult cuLinkComplete(CUlinkState state, void** image, size_t* bytes) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Linker> linker = Linker::of(state);
    checkLink(linker->texts, linker->options);
    linker->image = packImage(linker->texts);
    required(image) = linker->image.data();
    storeIfWanted(bytes, linker->image.size() + 1);
  });
}

OCELOT_API CUresult cuLinkDestroy(CUlinkState state) {
  return driverCall(__func__, [&] { Linker::of(state)->retire(); });
}
