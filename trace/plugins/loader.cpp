#include "trace/plugins/loader.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "ocelot/trace/plugin.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::trace {
namespace {

template <class Function>
Function* entryPoint(void* library, const char* name) {
  if (void* const symbol = dlsym(library, name)) return reinterpret_cast<Function*>(symbol);
  throw Error(fmt::format("it has no function {}; put OCELOT_PLUGIN(YourClass) in it", name));
}

Generator* make(const std::string& path, const std::shared_ptr<GeneratorServices>& services) {
  void* const library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) throw Error(replaced(dlerror(), path + ": ", ""));
  const unsigned version = entryPoint<unsigned()>(library, "ocelotInterfaceVersion")();
  if (version != kInterfaceVersion) {
    throw Error(fmt::format(
        "it was built for version {} of the interface, and this Ocelot has version {}; rebuild it",
        version, kInterfaceVersion));
  }
  using Factory = decltype(newGenerator<Generator>);
  Generator* const generator = entryPoint<Factory>(library, "ocelotMakeGenerator")(services);
  if (generator == nullptr) throw Error("it has made no generator");
  return generator;
}

}  // namespace

std::shared_ptr<Generator> loadPlugin(const std::string& path,
                                      const std::shared_ptr<GeneratorServices>& services) {
  try {
    return std::shared_ptr<Generator>(make(path, services));
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot load the plugin {}: {}", path, error.what()));
  }
}

}  // namespace ocelot::trace
