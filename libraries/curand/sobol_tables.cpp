// Boost has Joe and Kuo's numbers for the first 3667 dimensions. The scrambled tables are random
// numbers that only NVIDIA's library has; it hands them out without a GPU, and the rest too.
#include "libraries/curand/sobol_tables.h"

#include <curand.h>
#include <dlfcn.h>
#include <link.h>

#include <bit>
#include <boost/random/detail/sobol_table.hpp>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "libraries/frame/entry.h"

namespace ocelot::libraries::curand {
namespace {

using JoeKuo = boost::random::detail::qrng_tables::sobol;

template <class Word>
std::vector<Word> publishedVectors() {
  constexpr unsigned kBits = 8 * sizeof(Word);
  std::vector<Word> all(JoeKuo::max_dimension * kBits);
  for (unsigned i = 0; i < kBits; ++i) all[i] = Word{1} << (kBits - 1 - i);
  for (std::size_t dimension = 1; dimension < JoeKuo::max_dimension; ++dimension) {
    Word* const v = &all[dimension * kBits];
    const unsigned polynomial = JoeKuo::polynomial(dimension - 1);
    const unsigned degree = std::bit_width(polynomial) - 1;
    for (unsigned i = 0; i < degree; ++i)
      v[i] = Word{JoeKuo::minit(dimension - 1, i)} << (kBits - 1 - i);
    for (unsigned i = degree; i < kBits; ++i) {
      v[i] = v[i - degree] >> degree;
      for (unsigned back = 1; back <= degree; ++back) {
        if ((polynomial >> (degree - back) & 1) != 0) v[i] ^= v[i - back];
      }
    }
  }
  return all;
}

using Path = std::filesystem::path;

// Those of the loaded objects, of the search path and of the toolkits.
std::vector<Path> libraryFolders() {
  std::vector<Path> folders;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        static_cast<std::vector<Path>*>(found)->push_back(Path(object->dlpi_name).parent_path());
        return 0;
      },
      &folders);
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  std::istringstream searchPath(variable("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(searchPath, folder, ':');) folders.emplace_back(folder);
  std::erase(folders, Path());
  for (const Path root : {variable("CUDA_HOME"), variable("CUDA_PATH"), variable("CONDA_PREFIX"),
                          OCELOT_TOOLKIT, "/usr/local/cuda"}) {
    if (!root.empty()) folders.insert(folders.end(), {root / "lib64", root / "lib"});
  }
  return folders;
}

// In a namespace of its own, where it is not displaced by ours.
void* openNvidiasLibrary() {
  constexpr std::uintmax_t kLeastBytes = 16 << 20;  // Ours has the same name, but no tables.
  for (const Path& folder : libraryFolders()) {
    const Path path = folder / "libcurand.so.10";
    std::error_code error;
    if (file_size(path, error) < kLeastBytes || error) continue;
    if (void* const library = dlmopen(LM_ID_NEWLM, path.c_str(), RTLD_LAZY)) return library;
  }
  return nullptr;
}

template <class Word, class... Arguments>
Word* nvidiasTable(const std::string& getter, Arguments... arguments) {
  static void* const library = openNvidiasLibrary();
  require(library != nullptr, CURAND_STATUS_INITIALIZATION_FAILED,
          "the Sobol tables that are scrambled or have over 3667 dimensions are read from NVIDIA's "
          "libcurand.so.10, which was not found; set CUDA_HOME to a toolkit that has it");
  const std::string name = getter + std::to_string(8 * sizeof(Word));
  const auto get = reinterpret_cast<int (*)(Word**, Arguments...)>(dlsym(library, name.c_str()));
  Word* table = nullptr;
  require(get != nullptr && get(&table, arguments...) == 0, CURAND_STATUS_INITIALIZATION_FAILED,
          "NVIDIA's libcurand.so.10 did not give its Sobol tables");
  return table;
}

}  // namespace

template <class Word>
Word* directionVectors(unsigned dimensions, bool isScrambled) {
  if (isScrambled || dimensions > JoeKuo::max_dimension) {
    const int plain = sizeof(Word) == 4 ? CURAND_DIRECTION_VECTORS_32_JOEKUO6
                                        : CURAND_DIRECTION_VECTORS_64_JOEKUO6;
    return nvidiasTable<Word>("curandGetDirectionVectors", plain + int{isScrambled});
  }
  static auto& published = *new std::vector<Word>(publishedVectors<Word>());
  return published.data();
}

template <class Word>
Word* scrambleConstants() {
  return nvidiasTable<Word>("curandGetScrambleConstants");
}

template std::uint32_t* directionVectors(unsigned, bool);
template std::uint64_t* directionVectors(unsigned, bool);
template std::uint32_t* scrambleConstants();
template std::uint64_t* scrambleConstants();

}  // namespace ocelot::libraries::curand
