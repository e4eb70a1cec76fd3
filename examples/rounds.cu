// Allocates a buffer in each round, and frees only the last.
int main() {
  constexpr int kBytes = 128;
  void* buffer = nullptr;
  for (int round = 0; round < 3; ++round) {
    cudaMalloc(&buffer, kBytes);
    cudaMemset(buffer, round, kBytes);
  }
  cudaFree(buffer);
}
