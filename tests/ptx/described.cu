// described.ptx is what `nvcc -G -arch=sm_90 -ptx` of CUDA 13.0 makes of this file.
enum class Color : short { Red = -1, Green = 5 };
struct Base {
  int id;
};
struct Point : Base {
  unsigned low : 11;
  int high : 7;
  union {
    int whole;
    float real;
  };
  Point* next;
};
typedef Point Alias;
namespace ns {
__constant__ float table[2][3];
}

__device__ __forceinline__ int twice(int value) {
  int doubled = value * 2;
  return doubled;
}

template <class T>
__global__ void kernel(T* data, Alias point, Color color, const volatile int* const flags) {
  __shared__ T tile[32];
  extern __shared__ char rest[];
  const float half = 0.5f;
  const short less = -2;
  int total = 0;
  const float(*row)[3] = ns::table + point.id;
  const auto add = [&](int more) { total += more; };
  for (int i = 0; i < point.high; ++i) {
    int part = twice(i);
    add(part);
  }
  data[0] = tile[total] + rest[1] + **row * half + less + *flags + static_cast<int>(color);
}

template __global__ void kernel(float*, Alias, Color, const volatile int*);
