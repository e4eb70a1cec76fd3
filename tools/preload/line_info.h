// A cubin keeps its PTX only if it has line information, so NVIDIA's compilers are asked for that.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

namespace ocelot::preload {

using Words = std::span<const char* const>;

struct FreeWords {
  void operator()(const char** words) const { std::free(static_cast<void*>(words)); }
};
using OwnedWords = std::unique_ptr<const char*[], FreeWords>;

// Whether this option makes -lineinfo needless. `debug` is the compiler's short name for
// --device-debug, beside which -lineinfo would draw a warning.
bool givesLineInfo(std::string_view option, std::string_view debug);

// The words with -lineinfo inserted at `position`, and a null at the end. Null if they need none.
OwnedWords withLineInfo(Words words, std::size_t position, std::string_view debug);

}  // namespace ocelot::preload
