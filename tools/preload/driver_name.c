// This library only claims the name libcuda.so.1. The one that it depends on has the functions.
typedef int NotEmpty;
