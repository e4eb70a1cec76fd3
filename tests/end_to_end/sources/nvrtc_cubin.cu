// Has NVRTC compile a cubin with the options on the command line, and runs it.
#include <nvrtc.h>

#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  nvrtcProgram program;
  nvrtcCreateProgram(&program, "extern \"C\" __global__ void k(int* out) { *out = 42; }", "k.cu", 0,
                     nullptr, nullptr);
  if (nvrtcCompileProgram(program, argc - 1, argv + 1) != NVRTC_SUCCESS) return 3;
  size_t size = 0, logSize = 0;
  nvrtcGetProgramLogSize(program, &logSize);
  nvrtcGetCUBINSize(program, &size);
  std::vector<char> cubin(size);
  nvrtcGetCUBIN(program, cubin.data());

  cudaLibrary_t library;
  cudaKernel_t kernel;
  int* out = nullptr;
  void* arguments[] = {&out};
  if (cudaMallocManaged(&out, sizeof *out) ||
      cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0) ||
      cudaLibraryGetKernel(&kernel, library, "k") ||
      cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments) ||
      cudaDeviceSynchronize())
    return 4;
  std::printf("%d, %s log\n", *out, logSize > 1 ? "a" : "no");
}
