// The PTX that -lineinfo and -G embed in a cubin.
#pragma once

#include <string>
#include <vector>

#include "ptx/container/elf.h"

namespace ocelot::ptx::container {

// One text for each object that went into the cubin. The assembler blanks `.loc` and `.file`, so
// they are made again from the cubin's line tables. No line of PTX changes its number.
std::vector<std::string> embeddedPtx(const std::vector<Section>& cubin);

}  // namespace ocelot::ptx::container
