#pragma once

#include <cstdint>

namespace ocelot::semantics {

enum class Shuffle : std::uint8_t { Up, Down, Butterfly, Index };

// The lane from which `lane` takes its value, or -1 if that is out of range and it keeps its own.
template <Shuffle Mode>
std::int32_t shuffleSource(std::int32_t lane, std::int32_t operand, std::int32_t control) {
  const std::int32_t offset = operand & 31, segment = control >> 8 & 31;
  const std::int32_t bound = (lane & segment) | (control & 31 & ~segment);
  const std::int32_t wanted = Mode == Shuffle::Up          ? lane - offset
                              : Mode == Shuffle::Down      ? lane + offset
                              : Mode == Shuffle::Butterfly ? lane ^ offset
                                                           : (lane & segment) | (offset & ~segment);
  return (Mode == Shuffle::Up ? wanted >= bound : wanted <= bound) ? wanted : -1;
}

}  // namespace ocelot::semantics
