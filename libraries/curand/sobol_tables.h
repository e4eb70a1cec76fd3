// The tables of the Sobol generators, for 32-bit and 64-bit words. They last as long as the
// process.
#pragma once

namespace ocelot::libraries::curand {

inline constexpr unsigned kMostDimensions = 20000;

// One vector for each bit of a word, for each of at least this many dimensions.
template <class Word>
Word* directionVectors(unsigned dimensions, bool isScrambled);

// One for each dimension.
template <class Word>
Word* scrambleConstants();

}  // namespace ocelot::libraries::curand
