#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ocelot::checkpoint {

// T is a Checkpoint, a Verdict, or a vector of ProgramText or ProgramSymbol.
template <class T>
std::vector<std::byte> encode(const T& value);

// Throws Error unless the bytes are exactly one T. It allocates a bounded amount.
template <class T>
T decode(std::span<const std::byte> bytes);

}  // namespace ocelot::checkpoint
