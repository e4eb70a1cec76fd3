#include "executive/llvm/backend_loader.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "executive/emulated/handlers/simd.h"
#include "support/diagnostics.h"
#include "support/files.h"

namespace ocelot::jit {
namespace {

std::atomic<bool> loaded = false;

// It lies in lib/, and this code is there too, or in a program in a folder next to it.
const std::string& backendPath() {
  // Never destroyed, like the others here: kernels run during exit too.
  static const auto& path = *new std::string([] {
    Dl_info self{};
    link_map* object = nullptr;
    dladdr1(&loaded, &self, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    // The loader has no path for a program, only the word that started it.
    std::error_code ignored;
    const std::string file =
        object != nullptr && *object->l_name != '\0'
            ? object->l_name
            : std::filesystem::read_symlink("/proc/self/exe", ignored).string();
    const std::string folder = absolutePath(folderOf(file) + ".");
    const std::string beside = folder + "/libocelot-llvm.so";
    return isRegularFile(beside) ? beside : folder + "/../lib/libocelot-llvm.so";
  }());
  return path;
}

Backend* load() {
  // The application may have an LLVM of its own. Ours has versioned symbols, and stays local.
  void* const library = dlopen(backendPath().c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const auto get =
      reinterpret_cast<GetBackend>(library != nullptr ? dlsym(library, kBackendSymbol) : nullptr);
  if (get == nullptr) throw Error(dlerror());
  loaded = true;
  return get();
}

std::recursive_mutex mutex;  // A signal's handler may call exit on the thread that holds it.
std::atomic<pid_t> user = 0;
std::atomic<bool> exiting = false;

// Waits for the work in progress, and refuses any later. The child of a fork has none.
void closeForExit() {
  exiting = true;
  if (user == getpid()) const std::lock_guard wait(mutex);
}

// The application may have loaded the same LLVM, and its handlers may destroy that before our first
// use. Only the destructors of the exiting thread's own variables are sure to come earlier.
[[gnu::constructor]] void watchMainThread() {
  struct Watch {
    ~Watch() { closeForExit(); }
  };
  if (gettid() != getpid()) return;
  [[maybe_unused]] thread_local const Watch watch;
}

}  // namespace

const std::string& whyUnavailable() {
  static const auto& reason = *new std::string(
      emulated::simdLevel() == emulated::SimdLevel::Baseline ? "compiled code needs AVX2"
      : !isRegularFile(backendPath())                        ? "Ocelot was built without LLVM"
                                                             : "");
  return reason;
}

std::string backendIdentity() {
  struct stat file{};
  stat(backendPath().c_str(), &file);
  std::string identity =
      fmt::format("{} {} {}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  // The model and its features, without the words that tell its cores apart.
  for (const unsigned leaf : {1U, 7U, 0x80000001U}) {
    std::array<unsigned, 4> words{};
    __get_cpuid_count(leaf, 0, words.data(), &words[1], &words[2], &words[3]);
    identity +=
        fmt::format(" {:x} {:x} {:x} {:x}", words[0], leaf == 7 ? words[1] : 0, words[2], words[3]);
  }
  return identity;
}

bool isBackendLoaded() { return loaded; }

BackendUse::BackendUse() : lock_(mutex) {
  user = getpid();
  if (exiting) throw Error("the process is exiting");
  // No destructor that a use adds comes ahead of it: see codegen/lasting_statics.h.
  [[maybe_unused]] static const int kHandler = std::atexit(closeForExit);
  static Backend* const instance = load();
  backend_ = instance;
}

}  // namespace ocelot::jit
