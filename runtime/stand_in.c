// A stand-in has NVIDIA's library name and no code: its dependency, libocelot.so, has the symbols.
typedef int NotEmpty;
