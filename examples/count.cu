// Reads device memory on the host, where it should have copied it.
int main() {
  int* count;
  cudaMalloc(&count, sizeof(int));
  cudaMemset(count, 0, sizeof(int));
  int result = *count;
  cudaFree(count);
  return result;
}
