// Gives each pixel a thread of one block, which is too many, and never asks whether the launch ran.
__global__ void number(int* image) {
  const int pixel = threadIdx.y * blockDim.x + threadIdx.x;
  image[pixel] = pixel;
}

int main() {
  constexpr int kWidth = 64, kHeight = 32;
  int* image;
  cudaMalloc(&image, kWidth * kHeight * sizeof(int));
  number<<<1, dim3(kWidth, kHeight)>>>(image);
  cudaDeviceSynchronize();
  cudaFree(image);
}
