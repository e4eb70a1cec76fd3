#pragma once

namespace ocelot::ptx {
struct Body;
}

namespace ocelot::executive {

// Whether what the function stores, passes on or returns may depend on a clock. A loop that only
// lets time pass does not count, nor a wait that sleeps for longer as time goes by.
bool resultsDependOnClock(const ptx::Body& body);

}  // namespace ocelot::executive
