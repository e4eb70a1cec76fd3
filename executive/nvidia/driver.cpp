#include "executive/nvidia/driver.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/prctl.h>

#include <array>

#include "support/nvidia_driver.h"

#define OCELOT_TEXT(name) #name

namespace ocelot::nvidia {
namespace {

void* open(const std::string& path) {
  // By this name, the preloaded library knows that it is not the program that opens the driver.
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  prctl(PR_SET_NAME, "ocelot-driver");
  // Its calls to itself must not reach our functions of the same names.
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  prctl(PR_SET_NAME, name.data());
  if (library == nullptr) throw Error(dlerror());
  return library;
}

}  // namespace

Driver::Driver() {
  const std::string path = findNvidiaDriver();
  if (path.empty()) throw Error("NVIDIA's driver was not found");
  void* const library = open(path);
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) throw Error(fmt::format("{} lacks {}", path, name));
  };
#define OCELOT_FIND(name) find(name, OCELOT_TEXT(name));
  OCELOT_DRIVER_FUNCTIONS(OCELOT_FIND)
#undef OCELOT_FIND
  check(cuInit(0), "start");
  check(cuDevicePrimaryCtxRetain(&context_, 0), "make a context");
}

const Driver& Driver::get() {
  static const Driver driver;
  return driver;
}

void Driver::check(CUresult result, std::string_view doing) const {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  throw DriverError(result, fmt::format("NVIDIA's driver could not {}: {}", doing,
                                        name != nullptr ? name : "an unknown error"));
}

}  // namespace ocelot::nvidia
