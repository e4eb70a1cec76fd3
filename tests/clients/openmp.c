// OpenMP target regions, as GCC offloads them.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1000, kTeams = 3, kThreads = 4 };

#pragma omp declare target
int scale = 1;
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int scaled(int n) { return scale * n; }
#pragma omp end declare target

static void placement(void) {
  int onDevice = 0;
#pragma omp target map(from : onDevice)
  onDevice = !omp_is_initial_device();
  printf("on the device: %d\n", onDevice);
}

static void reductions(void) {
  double roots[kCount];
#pragma omp target teams distribute parallel for map(from : roots)
  for (int i = 0; i < kCount; ++i) roots[i] = cbrt((double)i * i * i);
  double sum = 0;
  int greatest = 0;
#pragma omp target teams distribute parallel for simd num_teams(kTeams) reduction(+ : sum) \
    reduction(max : greatest)
  for (int i = 0; i < kCount; ++i) {
    sum += roots[i];
    if (i * 7 % 501 > greatest) greatest = i * 7 % 501;
  }
  printf("reductions: %.1f %d\n", sum, greatest);
}

static void nesting(void) {
  int total = 0;
#pragma omp target teams distribute num_teams(kTeams) reduction(+ : total)
  for (int i = 0; i < 12; ++i) {
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
    for (int j = 0; j < 12; ++j) {
#pragma omp simd reduction(+ : total)
      for (int k = 0; k < 100; ++k) total += i * j + k;
    }
  }
  printf("nesting: %d\n", total);
}

static void synchronisation(void) {
  int arrived = 0;
  int seen = 0;
  int tasks = 0;
#pragma omp target parallel num_threads(kThreads) map(tofrom : arrived, seen, tasks)
  {
#pragma omp atomic
    ++arrived;
#pragma omp barrier
#pragma omp critical
    seen += arrived;
#pragma omp single
    for (int i = 1; i <= 10; ++i) {
#pragma omp task
#pragma omp atomic
      tasks += i;
    }
  }
  printf("synchronisation: %d %d %d\n", arrived, seen, tasks);
}

static void calls(void) {
  scale = 3;
#pragma omp target update to(scale)
  int sum = 0;
#pragma omp target map(tofrom : sum) nowait
  {
    int (*const functions[])(int) = {fibonacci, scaled};
    int* values = malloc(12 * sizeof(int));
#pragma omp parallel for
    for (int i = 0; i < 12; ++i) values[i] = functions[i % 2](i);
    for (int i = 0; i < 12; ++i) sum += values[i];
    free(values);
  }
#pragma omp taskwait
  printf("calls: %d\n", sum);
}

int main(void) {
  placement();
  reductions();
  nesting();
  synchronisation();
  calls();
#pragma omp target
  printf("printf: %d %s %.2f\n", 42, "text", 1.5);
}
