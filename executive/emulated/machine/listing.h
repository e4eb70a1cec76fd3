#pragma once

#include <mutex>

#include "executive/emulated/machine/code.h"
#include "ocelot/trace/listing.h"

namespace ocelot::emulated {

// Describes a function to generators, when the first of them asks. Thread-safe.
class LazyListing {
 public:
  // Registers that are added after this are the emulator's own, and are not listed.
  explicit LazyListing(const DecodedFunction& function)
      : function_(function), registerCount_(function.source->body.registers.size()) {}

  const FunctionListing& get();

 private:
  const DecodedFunction& function_;
  std::size_t registerCount_;
  std::once_flag once_;
  FunctionListing listing_;
};

}  // namespace ocelot::emulated
