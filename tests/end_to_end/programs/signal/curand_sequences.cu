// nvcc: -lcurand
// Seeded mixtures of cuRAND's calls, of odd sizes, on every generator and ordering. Each line has
// the calls, each with its status or with a digest of its results' bits. An argument sets the
// number of mixtures.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <curand.h>

constexpr size_t kMost = 300000;
curandGenerator_t generator;
void* results;
bool hasDigests;

unsigned pick(unsigned choices) {
  static unsigned long long state = 1;
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (state >> 33) % choices;
}

template <class T, class... Parameters>
void generate(const char* name,
              curandStatus_t (*call)(curandGenerator_t, T*, size_t, Parameters...), size_t count,
              Parameters... parameters) {
  printf(" %s(%zu", name, count);
  (printf(",%g", parameters), ...);
  std::vector<unsigned> words(count * sizeof(T) / 4);
  if (int status = call(generator, (T*)results, count, parameters...)) {
    printf(")!%d", status);
    return;
  }
  cudaMemcpy(words.data(), results, 4 * words.size(), cudaMemcpyDeviceToHost);
  unsigned long long hash = 0;
  for (unsigned word : words) hash = (hash + word) * 0x9e3779b97f4a7c15ull;
  printf(hasDigests ? ")=%04llx" : ")", hash >> 48);
}

void set(const char* name, unsigned long long value, int status) {
  printf(status ? " %s(%llu)!%d" : " %s(%llu)", name, value, status);
}

void mix(curandRngType_t type, int ordering) {
  const bool quasi = type > CURAND_RNG_QUASI_DEFAULT, costly = type == CURAND_RNG_PSEUDO_MT19937;
  // Ocelot's numbers differ from a GPU's in this one case: see docs/curand.md.
  hasDigests = type != CURAND_RNG_PSEUDO_MTGP32 || ordering != CURAND_ORDERING_PSEUDO_DYNAMIC;
  printf("%d", type);
  curandCreateGenerator(&generator, type);
  if (ordering)
    set("order", ordering, curandSetGeneratorOrdering(generator, curandOrdering_t(ordering)));
  unsigned dimensions = 1;
  for (int step = 0; step < 14; step++) {
    const unsigned limits[] = {8, 8, 300, 5000, 20000, kMost};
    size_t count = 1 + pick(limits[pick(costly ? 3 : 6)]);
    if (pick(8) != 0) count -= count % (quasi ? dimensions : pick(2) + 1);
    const double lambdas[] = {0.5, 7, 25, 150, 1999};
    unsigned long long number = pick(1 << 30);
    number = number << 34 | pick(1 << 30);
    number >>= pick(64);
    switch (pick(costly && step > 0 ? 11 : 16)) {
      case 0:
      case 1:
      case 2:
        if (type < CURAND_RNG_QUASI_SOBOL64)
          generate("bits", curandGenerate, count);
        else
          generate("long", curandGenerateLongLong, count);
        break;
      case 3: generate("uniform", curandGenerateUniform, count); break;
      case 4: generate("Uniform", curandGenerateUniformDouble, count); break;
      case 5: generate("normal", curandGenerateNormal, count, 0.3f, 1.7f); break;
      case 6: generate("Normal", curandGenerateNormalDouble, count, 0.3, 1.7); break;
      case 7: generate("log", curandGenerateLogNormal, count, 0.3f, 1.7f); break;
      case 8: generate("Log", curandGenerateLogNormalDouble, count, 0.3, 1.7); break;
      case 9: generate("poisson", curandGeneratePoisson, count, lambdas[pick(5)]); break;
      case 10:
        generate("poisson", curandGeneratePoisson, count % 64, pick(2) ? 2000.0 : 8001.0);
        break;
      case 11: set("offset", number, curandSetGeneratorOffset(generator, number)); break;
      case 12: set("offset", count % 3, curandSetGeneratorOffset(generator, count % 3)); break;
      case 13: set("seeds", 0, curandGenerateSeeds(generator)); break;
      default:
        if (quasi) {
          dimensions = 1 + pick(pick(4) ? 5 : 3000);
          set("dimensions", dimensions,
              curandSetQuasiRandomGeneratorDimensions(generator, dimensions));
        } else {
          set("seed", number, curandSetPseudoRandomGeneratorSeed(generator, number));
        }
    }
  }
  printf("\n");
  curandDestroyGenerator(generator);
}

int main(int count, char** arguments) {
  cudaMalloc(&results, 8 * kMost);
  const int kinds[][2] = {{101, 0}, {101, 102}, {101, 104}, {121, 0}, {121, 103}, {121, 104},
                          {141, 0}, {141, 103}, {141, 104}, {161, 0}, {161, 103}, {161, 104},
                          {201, 0}, {202, 0},   {203, 0},   {204, 0}};
  for (int round = 0; round < (count > 1 ? atoi(arguments[1]) : 3); round++) {
    for (auto [type, ordering] : kinds) mix(curandRngType_t(type), ordering);
    if (round == 0) {
      for (int ordering : {0, 103, 104}) mix(CURAND_RNG_PSEUDO_MT19937, ordering);
    }
  }
  // Past the end of a round of all its 8192 twisters.
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_MT19937);
  for (int i = 0; i < 18; i++) generate("bits", curandGenerate, kMost - 1);
  printf("\n");
  curandDestroyGenerator(generator);
  cudaFree(results);
}
