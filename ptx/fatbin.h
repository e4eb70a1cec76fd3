// The containers in which nvcc puts device code.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "support/diagnostics.h"

namespace ocelot::ptx {

// The image has device code, but only as machine code. The text says which flag adds PTX.
class NoPtxError : public Error {
 public:
  using Error::Error;
};

struct PtxText {
  std::string name;  // For messages.
  std::string text;
};

// The texts to link for an image in the caller's memory, whose size is not known: the wrapper
// given to __cudaRegisterFatBinary (with -rdc, one text for each object), a fatbin, a cubin or
// PTX that ends in NUL. Of a fatbin's several PTX entries it picks the one that suits
// `architecture` best. An image with no device code at all gives no texts. Throws NoPtxError or
// Error.
std::vector<PtxText> extractFromImage(const void* image, unsigned architecture = 90);

// The same for the contents of a file, which may also be an executable, a shared object, a static
// library or an object file. Each inner list is one program: texts that link together.
std::vector<std::vector<PtxText>> extractFromFile(std::span<const std::byte> contents,
                                                  const std::string& name,
                                                  unsigned architecture = 90);

}  // namespace ocelot::ptx
