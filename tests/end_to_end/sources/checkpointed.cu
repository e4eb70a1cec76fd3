// Launches for test_checkpoints.py. The first argument names the situation.
#include <cuda_runtime.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

template <class T>
T* upload(const std::vector<T>& host) {
  T* device;
  cudaMalloc(&device, host.size() * sizeof(T));
  cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

template <class T>
T* zeros(size_t count) {
  return upload(std::vector<T>(count));
}

template <class T>
T first(const T* device) {
  T value;
  cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

__host__ __device__ unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7feb352dU + 1;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

std::vector<unsigned> noise(size_t count) {
  std::vector<unsigned> words(count);
  for (size_t i = 0; i < count; ++i) words[i] = scramble(i);
  return words;
}

__global__ void scale(float* values, int* counts, float factor) {
  values[threadIdx.x] *= factor;
  counts[threadIdx.x] += 1;
}

__global__ void stir(unsigned* words) {
  unsigned& word = words[blockIdx.x * blockDim.x + threadIdx.x];
  word = scramble(word);
}

__global__ void gather(const unsigned* table, unsigned size, unsigned* out, int rounds) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int i = 0; i < rounds; ++i) sum += at = table[scramble(at + i) % size];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Six launches: scale, stir, scale, stir, scale, stir.
void alternate() {
  std::vector<float> host(64);
  for (int i = 0; i < 64; ++i) host[i] = i + 1;
  float* values = upload(host);
  int* counts = zeros<int>(4096);
  unsigned* words = upload(noise(256));
  for (int round = 0; round < 3; ++round) {
    scale<<<1, 32>>>(values, counts, 1.5f);
    stir<<<1, 256>>>(words);
  }
  printf("%g\n", first(values));
}

struct Node {
  Node* next;
  int (*apply)(int);
  const int* weight;
};

__device__ int twice(int x) { return 2 * x; }
__device__ int successor(int x) { return x + 1; }
__device__ int (*operations[2])(int) = {twice, successor};
__device__ int weights[2] = {3, 4};
__device__ Node* head;
__constant__ int start;

__global__ void build(Node* tail) {
  head = tail;
  for (int i = 0; i < 4; ++i) head = new Node{head, operations[i % 2], &weights[i % 2]};
}

__global__ void walk(int* out, cudaTextureObject_t texture, const int* registered) {
  int value = start + tex2D<float>(texture, 1.0f, 0.5f) + *registered;
  for (Node* node = head; node->apply != nullptr; node = node->next) {
    value = node->apply(value) + *node->weight;
  }
  printf("walked to %d\n", *out = value);
}

__global__ void demolish() {
  while (head->apply != nullptr) {
    Node* const old = head;
    head = old->next;
    delete old;
  }
}

void pointers() {
  const float texels[2] = {10, 20};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, 2, 1);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 8, 8, 1, cudaMemcpyHostToDevice);
  cudaTextureDesc sampling = {};
  sampling.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  const int five = 5;
  cudaMemcpyToSymbol(start, &five, sizeof five);
  static int hundred = 100;
  cudaHostRegister(&hundred, sizeof hundred, 0);
  int* out;
  cudaMallocManaged(&out, sizeof *out);

  build<<<1, 1>>>(zeros<Node>(1));
  walk<<<1, 1>>>(out, texture, &hundred);
  demolish<<<1, 1>>>();
}

__global__ void fetch(cudaTextureObject_t texture, unsigned* out) {
  *out = tex1Dfetch<unsigned>(texture, 9999);
}

void linearTexture() {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {upload(noise(10000)), cudaCreateChannelDesc<unsigned>(), 40000};
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  fetch<<<1, 1>>>(texture, zeros<unsigned>(1));
}

// Each launch changes another 4 KB of 32 MB of noise.
void sparse(int launches) {
  unsigned* words = upload(noise(8 << 20));
  for (int i = 0; i < launches; ++i) stir<<<1, 1024>>>(words + i * 20011);
}

// Each launch reads all of 2 MB of noise, or a few words of it.
void rereads() {
  const unsigned size = 1 << 19;
  const unsigned* table = upload(noise(size));
  unsigned* out = zeros<unsigned>(1024);
  for (int i = 0; i < 10; ++i) gather<<<8, 128>>>(table, size, out, 8 + i);
  gather<<<1, 32>>>(table, size, out, 2);
}

// Two streams work on neighbouring words, while copies change the rest.
void neighbours() {
  const int count = 1 << 16;
  unsigned* words = upload(noise(3 * count));
  cudaStream_t streams[3];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (int i = 0; i < 4; ++i) {
    stir<<<count / 256 - 1, 256, 0, streams[0]>>>(words);
    stir<<<count / 256, 256, 0, streams[1]>>>(words + count - 256);
    cudaMemsetAsync(words + 2 * count - 256, i, 4 * count, streams[2]);
  }
}

__global__ void readClock(long long* out) { *out = clock64(); }

__global__ void await(volatile int* words) {
  words[0] = 1;
  while (words[1] == 0) {
  }
}

__global__ void answer(volatile int* words) {
  while (words[0] == 0) {
  }
  words[1] = 1;
}

void dependent() {
  readClock<<<1, 1>>>(zeros<long long>(1));
  volatile int* mailbox;
  cudaMallocHost((void**)&mailbox, 64);
  mailbox[0] = mailbox[1] = 0;
  await<<<1, 1>>>(mailbox);
  while (mailbox[0] == 0) usleep(100);
  mailbox[1] = 1;
  cudaDeviceSynchronize();

  int* words = zeros<int>(2);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  await<<<1, 1, 0, streams[0]>>>(words);
  answer<<<1, 1, 0, streams[1]>>>(words);
  cudaDeviceSynchronize();
  stir<<<1, 32>>>(zeros<unsigned>(32));
}

// The host writes next to the mailbox while the kernel runs, which the kernel does not read.
__global__ void announce(volatile int* words, const unsigned* table, unsigned* out) {
  words[0] = 1;
  unsigned at = 0;
  for (int i = 0; i < 200000; ++i) at = table[scramble(at + i) % 256];
  *out = at;
}

void bystander() {
  volatile int* mailbox;
  cudaMallocHost((void**)&mailbox, 64);
  mailbox[0] = mailbox[1] = 0;
  announce<<<1, 1>>>(mailbox, upload(noise(256)), zeros<unsigned>(1));
  while (mailbox[0] == 0) usleep(10);
  mailbox[1] = 7;
}

__global__ void reverse(unsigned* words) {
  __shared__ unsigned staged[64];
  staged[threadIdx.x] = words[threadIdx.x];
  words[threadIdx.x] = staged[63 - threadIdx.x];  // No barrier.
}

__global__ void count(unsigned* total) { atomicAdd(total, 1); }
__global__ void queue(unsigned* words) { words[1 + atomicAdd(words, 1)] = blockIdx.x; }

void atomics() {
  count<<<8, 1>>>(zeros<unsigned>(1));
  queue<<<8, 1>>>(zeros<unsigned>(9));
}

void overrun() {
  unsigned* words = upload(noise(64));
  stir<<<1, 64>>>(words);
  stir<<<1, 65>>>(words);
}

void wild() { stir<<<1, 1>>>(reinterpret_cast<unsigned*>(64)); }

void many(long launches) {
  unsigned* words = upload(noise(32));
  for (long i = 0; i != launches; ++i) stir<<<1, 32>>>(words);
}

int main(int argc, char** argv) {
  const std::string name = argv[1];
  if (name == "alternate") alternate();
  if (name == "pointers") pointers();
  if (name == "linear") linearTexture();
  if (name == "sparse") sparse(std::atoi(argv[2]));
  if (name == "rereads") rereads();
  if (name == "neighbours") neighbours();
  if (name == "dependent") dependent();
  if (name == "bystander") bystander();
  if (name == "race") reverse<<<1, 64>>>(upload(noise(64)));
  if (name == "atomics") atomics();
  if (name == "overrun") overrun();
  if (name == "wild") wild();
  if (name == "many") many(std::atol(argv[2]));
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
