// usage: launch_ptx FILE KERNEL...
// Launches each kernel as 2 blocks of 48 threads, with a buffer.

int main(int argc, char** argv) {
  void* buffer = nullptr;
  cudaLibrary_t library;
  if (cudaMalloc(&buffer, 1024) != cudaSuccess) return 3;
  cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0);
  for (int i = 2; i < argc; ++i) {
    cudaKernel_t kernel;
    void* arguments[] = {&buffer};
    if (cudaLibraryGetKernel(&kernel, library, argv[i]) != cudaSuccess) continue;
    cudaLaunchKernel(kernel, 2, 48, arguments, 0, nullptr);
  }
  if (cudaDeviceSynchronize() != cudaSuccess) return 4;
  cudaFree(buffer);
}
