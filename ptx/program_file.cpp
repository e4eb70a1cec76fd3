#include "ptx/program_file.h"

#include "support/files.h"

namespace ocelot::ptx {

std::vector<std::vector<PtxText>> readPrograms(const std::string& path, std::size_t limit) {
  const std::string contents = readFile(path, limit);
  return extractFromFile(std::as_bytes(std::span(contents)), path);
}

}  // namespace ocelot::ptx
