#include "trace/locations/host_frames.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "support/files.h"
#include "trace/locations/debug_info.h"
#include "trace/locations/library_code.h"

namespace ocelot::trace {
namespace {

constexpr std::size_t kMostFrames = 12;

const link_map* objectAt(const void* address) {
  Dl_info symbol;
  void* object = nullptr;
  return dladdr1(address, &symbol, &object, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(object)
                                                                  : nullptr;
}

bool isForeign(const link_map& object) {
  constexpr std::string_view kPrefixes[] = {"libocelot", "libc.so", "libstdc++.so", "ld-linux"};
  const std::string_view name = baseName(object.l_name);
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

bool isApplication(const SourceLocation& frame) {
  if (frame.function == "_start" || frame.function.starts_with("ocelot::trace::")) return false;
  return !isLibraryFunction(frame.function) && !isLibraryFile(frame.file);
}

class Symbolizer {
 public:
  static Symbolizer& instance() {
    // Never destroyed: static destructors make mistakes too.
    static auto* const symbolizer = new Symbolizer;
    return *symbolizer;
  }

  std::vector<SourceLocation> framesAt(const void* returnAddress) {
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = frames_.find(returnAddress); known != frames_.end()) {
        return known->second;
      }
    }
    // Outside our lock, because it takes the loader's, under which constructors call CUDA.
    const link_map* object = objectAt(returnAddress);
    const std::lock_guard lock(mutex_);
    std::vector<SourceLocation>& frames = frames_[returnAddress];
    if (object && !isForeign(*object)) frames = read(*object, returnAddress);
    return frames;
  }

 private:
  Symbolizer() {
    DebugInfo::loadLibrary();
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  std::vector<SourceLocation> read(const link_map& object, const void* returnAddress) {
    const bool isProgram = *object.l_name == '\0';
    const std::string path = isProgram ? "/proc/self/exe" : object.l_name;
    const DebugInfo& file =
        files_.try_emplace({path, object.l_addr}, path, object.l_addr).first->second;
    const std::uintptr_t call = reinterpret_cast<std::uintptr_t>(returnAddress) - 1;
    std::vector<SourceLocation> frames = file.framesAt(call);
    if (frames.empty()) {
      frames.push_back({.function = fmt::format("{}+{:#x}", isProgram ? "program" : baseName(path),
                                                call - object.l_addr)});
    }
    std::erase_if(frames, [](const SourceLocation& frame) {
      return !isApplication(frame) && !isLaunchStub(frame.function);
    });
    return frames;
  }

  std::mutex mutex_;
  std::map<std::pair<std::string, std::uintptr_t>, DebugInfo> files_;
  std::map<const void*, std::vector<SourceLocation>> frames_;
};

}  // namespace

std::vector<SourceLocation> applicationFrames(const HostStack& stack) {
  std::vector<SourceLocation> result;
  std::string stub;
  for (const void* address : stack) {
    if (result.size() >= kMostFrames) break;
    for (SourceLocation& frame : Symbolizer::instance().framesAt(address)) {
      if (isLaunchStub(frame.function)) {
        stub = frame.function;
      } else if (!isKernelOfStub(frame.function, std::exchange(stub, {}))) {
        result.push_back(std::move(frame));
      }
    }
  }
  return result;
}

}  // namespace ocelot::trace
