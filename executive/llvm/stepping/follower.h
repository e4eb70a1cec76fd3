#pragma once

#include <memory>

namespace ocelot {
class Generator;
}

namespace ocelot::jit::stepping {

// The generator that has shadow code follow the interpreter's threads, wherever gdb wants to stop.
// Taking faults changes how a launch ends, so it does that only if another generator does.
std::shared_ptr<Generator> makeFollower(bool takesFaults);

}  // namespace ocelot::jit::stepping
