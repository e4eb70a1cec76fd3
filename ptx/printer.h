#pragma once

#include <string>

#include "ptx/module.h"

namespace ocelot::ptx {

// PTX that parses to the same IR.
std::string print(const Module& module);
// One line with no indentation: "@%p1 ld.global.f32 %f1, [%rd2+4];"
std::string print(const Instruction& instruction, const Body& body);

}  // namespace ocelot::ptx
