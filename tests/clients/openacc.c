// OpenACC, as GCC offloads it.
#include <math.h>
#include <openacc.h>
#include <stdio.h>

enum { kCount = 1000, kSide = 12 };

#pragma acc routine seq
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

#pragma acc routine vector
__attribute__((noinline)) static int sumOf(const int* values, int count) {
  int sum = 0;
#pragma acc loop vector reduction(+ : sum)
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum;
}

static void placement(void) {
  int onDevice = 0;
#pragma acc parallel copyout(onDevice)
  onDevice = acc_on_device(acc_device_nvidia);
  printf("on the device: %d\n", onDevice);
}

static void reductions(void) {
  double roots[kCount];
#pragma acc parallel loop async(1) copyout(roots)
  for (int i = 0; i < kCount; ++i) roots[i] = sqrt((double)i * i);
#pragma acc wait(1)
  double sum = 0;
  int greatest = 0;
#pragma acc parallel loop gang worker vector reduction(+ : sum) reduction(max : greatest)
  for (int i = 0; i < kCount; ++i) {
    sum += roots[i];
    if (i * 7 % 501 > greatest) greatest = i * 7 % 501;
  }
  printf("reductions: %.1f %d\n", sum, greatest);
}

// A complex double is too wide for an atomic, so GCC takes a lock.
static void lockedReduction(void) {
  _Complex double sum = 0;
#pragma acc parallel loop gang worker num_gangs(4) num_workers(4) reduction(+ : sum)
  for (int i = 0; i < kCount; ++i) sum += i + 2.0i;
  printf("complex: %.1f %.1f\n", __real__ sum, __imag__ sum);
}

static void nesting(void) {
  int total = 0;
#pragma acc parallel loop gang num_gangs(5) num_workers(4) vector_length(32) reduction(+ : total)
  for (int i = 0; i < kSide; ++i) {
    int plane = 0;
#pragma acc loop worker reduction(+ : plane)
    for (int j = 0; j < kSide; ++j) {
      int row = 0;
#pragma acc loop vector reduction(+ : row)
      for (int k = 0; k < 100; ++k) row += i * j + k;
      plane += row;
    }
    total += plane;
  }
  printf("nesting: %d\n", total);
}

// Vectors wider than a warp meet at named barriers.
static void wideVectors(void) {
  int sums[kSide];
#pragma acc parallel loop worker num_workers(2) vector_length(128) copyout(sums)
  for (int i = 0; i < kSide; ++i) {
    int sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int j = 0; j < kCount; ++j) sum += i + j;
    sums[i] = sum;
  }
  printf("wide vectors: %d %d\n", sums[0], sums[kSide - 1]);
}

static void atomics(void) {
  int bins[3] = {0};
  float halves = 0;
#pragma acc parallel loop copy(bins, halves)
  for (int i = 0; i < kCount; ++i) {
#pragma acc atomic update
    ++bins[i % 3];
#pragma acc atomic update
    halves += 0.5F;
  }
  printf("atomics: %d %d %d %.1f\n", bins[0], bins[1], bins[2], halves);
}

static void calls(void) {
  int values[kSide];
  int sums[kSide];
#pragma acc data create(values) copyout(sums)
  {
#pragma acc parallel loop
    for (int i = 0; i < kSide; ++i) values[i] = fibonacci(i);
#pragma acc parallel loop gang worker
    for (int i = 0; i < kSide; ++i) sums[i] = sumOf(values, i + 1);
  }
  printf("calls: %d %d\n", sums[5], sums[kSide - 1]);
}

int main(void) {
  placement();
  reductions();
  lockedReduction();
  nesting();
  wideVectors();
  atomics();
  calls();
#pragma acc parallel
  printf("printf: %d %s %.2f\n", 42, "text", 1.5);
}
