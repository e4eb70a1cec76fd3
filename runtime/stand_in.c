// A library with NVIDIA's name. It is a filter on one of Ocelot's: the linker sees these
// definitions, and the loader takes that library's instead.
#define OCELOT_SYMBOL(name) \
  __attribute__((visibility("default"))) void name(void) { __builtin_trap(); }
#include OCELOT_SYMBOLS
