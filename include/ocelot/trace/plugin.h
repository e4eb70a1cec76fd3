// Makes a shared library a plugin. See docs/plugins.md.
#pragma once

#include <memory>
#include <type_traits>

#include "ocelot/trace/generator.h"

namespace ocelot {

// Changes whenever a plugin that was built with other headers could go wrong.
inline constexpr unsigned kInterfaceVersion = 1;

template <class T>
Generator* newGenerator(const std::shared_ptr<GeneratorServices>& services) {
  if constexpr (std::is_constructible_v<T, const std::shared_ptr<GeneratorServices>&>) {
    return new T(services);
  } else {
    return new T();
  }
}

}  // namespace ocelot

// Once in a plugin, outside all namespaces. The class is made when CUDA starts, from a
// std::shared_ptr<GeneratorServices> if it takes one, and is never destroyed.
#define OCELOT_PLUGIN(Class)                                                          \
  extern "C" [[gnu::visibility("default")]] unsigned ocelotInterfaceVersion() {       \
    return ::ocelot::kInterfaceVersion;                                               \
  }                                                                                   \
  extern "C" [[gnu::visibility("default")]] ::ocelot::Generator* ocelotMakeGenerator( \
      const std::shared_ptr<::ocelot::GeneratorServices>& services) {                 \
    return ::ocelot::newGenerator<Class>(services);                                   \
  }
