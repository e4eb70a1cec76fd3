// A cubin's tables of lines, which are DWARF 2 with NVIDIA's extension for inlined functions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptx/container/bytes.h"

namespace ocelot::ptx::container {

struct LineRow {
  std::uint64_t address = 0;  // From the start of the sequence.
  std::uint32_t file = 1, line = 1, column = 0;
  // In inlined code: the row of the call, counted from 1, and the callee's name in .debug_str.
  std::uint32_t caller = 0, nameOffset = 0;

  bool operator==(const LineRow&) const = default;
};

// The rows of one section of machine code.
struct LineSequence {
  std::uint64_t relocationOffset = 0;  // Where the table holds its address.
  std::vector<LineRow> rows;
};

// What one PTX text gave.
struct LineUnit {
  std::vector<std::string> files;  // Counted from 1.
  std::vector<LineSequence> sequences;
};

// Throws Error.
std::vector<LineUnit> readLineTable(Bytes section);

}  // namespace ocelot::ptx::container
