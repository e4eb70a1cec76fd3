// What the GPU's recorder and the tests agree on: a sweep gives an instruction 2^32 operands,
// made from an index, in blocks that each have one f32 sign and exponent.
#pragma once

#include <cstdint>

namespace ocelot::sweep {

constexpr uint32_t kBlockSize = 1U << 23;
constexpr uint32_t kBlockCount = 512;

constexpr uint32_t scramble(uint32_t bits) {
  bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

// The index is the divisor.
constexpr uint32_t dividend(uint32_t index) { return scramble(index); }

// The index is the upper word. The lower word is zero where the index ends in four zeros.
constexpr uint64_t wideOperand(uint32_t index) {
  return uint64_t{index} << 32 | ((index & 15) == 0 ? 0 : scramble(index));
}

constexpr uint32_t foldWideResult(uint64_t result) {
  return static_cast<uint32_t>(result >> 32) ^ scramble(static_cast<uint32_t>(result));
}

// A block's checksum is the sum of these, modulo 2^32.
constexpr uint32_t checksumTerm(uint32_t index, uint32_t result) {
  return scramble(result + index * 0x9e3779b1U);
}

}  // namespace ocelot::sweep
