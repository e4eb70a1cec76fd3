// Validates copies and fills and puts them into streams, with CUDA's rules for when the host waits.
#pragma once

#include "runtime/streams/region.h"

namespace ocelot::runtime {

// The form of the call: cudaMemcpy or cudaMemcpyAsync. Either may or may not wait. The last two are
// for the copies of a batch, which say when their source must be read.
enum class CallForm : std::uint8_t { Plain, Async, ReadInStreamOrder, ReadDuringCall };

void transfer(Copy copy, CUstream stream, CallForm form);
void transfer(const Fill& fill, CUstream stream, CallForm form);

// For the nodes of graphs, which are validated long before they run.
void validate(const Copy& copy);
void validate(const Fill& fill);

inline Copy linearCopy(Address destination, Place destinationPlace, Address source,
                       Place sourcePlace, std::uint64_t bytes) {
  return {{destination, destinationPlace}, {source, sourcePlace}, {bytes}};
}

// `width` counts elements.
Fill planarFill(Address destination, std::uint64_t pitch, std::uint32_t value,
                std::uint32_t elementBytes, std::uint64_t width, std::uint64_t height);

}  // namespace ocelot::runtime
