// Compilers other than nvcc launch from the device by the plain names that the PTX guide gives.
#include <cstdio>

constexpr char kModule[] = R"(
.version 8.0
.target sm_90
.address_size 64
.extern .func (.param .b64 buffer) cudaGetParameterBufferV2(
    .param .b64 kernel, .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12], .param .b32 shared);
.extern .func (.param .b32 status) cudaLaunchDeviceV2(.param .b64 buffer, .param .b64 stream);

.visible .entry child(.param .u64 counter) {
  .reg .b64 %counter;
  ld.param.u64 %counter, [counter];
  red.add.u32 [%counter], 1;
  ret;
}

.visible .entry parent(.param .u64 counter) {
  .reg .b64 %counter, %kernel, %buffer;
  .param .b64 kernel, buffer, filled, stream;
  .param .align 4 .b8 grid[12], block[12];
  .param .b32 shared, status;
  mov.u64 %kernel, child;
  st.param.b64 [kernel], %kernel;
  st.param.b32 [grid], 2;
  st.param.b32 [grid+4], 1;
  st.param.b32 [grid+8], 1;
  st.param.b32 [block], 5;
  st.param.b32 [block+4], 3;
  st.param.b32 [block+8], 1;
  st.param.b32 [shared], 0;
  call.uni (buffer), cudaGetParameterBufferV2, (kernel, grid, block, shared);
  ld.param.b64 %buffer, [buffer];
  ld.param.u64 %counter, [counter];
  st.u64 [%buffer], %counter;
  st.param.b64 [filled], %buffer;
  st.param.b64 [stream], 0;
  call.uni (status), cudaLaunchDeviceV2, (filled, stream);
  ret;
}
)";

int main() {
  cudaLibrary_t library;
  cudaKernel_t parent;
  cudaLibraryLoadData(&library, kModule, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&parent, library, "parent");
  int* counter;
  cudaMallocManaged(&counter, sizeof(int));
  *counter = 0;
  void* arguments[] = {&counter};
  cudaLaunchKernel(parent, 1, 1, arguments);
  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("%s, %d children\n", cudaGetErrorName(status), *counter);
  cudaFree(counter);
}
