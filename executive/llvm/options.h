#pragma once

#include <cstdint>
#include <string>

namespace ocelot::jit {

struct Options {
  enum class When : std::uint8_t { OnceItPays, AtOnce };
  enum class Effort : std::uint8_t { None, Basic, Full };

  When when = When::AtOnce;
  Effort effort = Effort::Full;
  std::string cacheFolder;  // Empty for no cache.
  bool verbose = false;     // Say of each kernel whether it is compiled, and if not, why.
  bool namesForPerf = false;
};

}  // namespace ocelot::jit
