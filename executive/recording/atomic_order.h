#pragma once

namespace ocelot::ptx {
struct Body;
}

namespace ocelot::executive {

// Whether the function has an atomic, outside shared memory, whose effect or result depends on
// which thread comes first.
bool hasOrderedAtomics(const ptx::Body& body);

}  // namespace ocelot::executive
