// A kernel can call only the functions of its own module. So a library that calls the program's
// device functions has its kernels linked into the program's code, as NVIDIA's static ones are.
#pragma once

#include "ocelot/trace/basics.h"

struct CUfunc_st;

#pragma GCC visibility push(default)

namespace ocelot {

// Adds the PTX to each of nvcc's modules that is loaded from now on. The name is for messages.
void linkIntoPrograms(const char* name, const char* ptx);

// The copy of such a kernel that can call the function at this address, in the current context.
// Null if there is none.
CUfunc_st* findLinkedKernel(const char* name, Address function);

}  // namespace ocelot

#pragma GCC visibility pop
