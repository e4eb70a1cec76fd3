#include "tools/replay/checkpoint_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/number_text.h"
#include "support/text.h"
#include "trace/checkpoint/checkpoint_file.h"

namespace ocelot::tools {
namespace {

namespace fs = std::filesystem;
using checkpoint::FileKind;

// The file's name with # for each number.
std::string shapeOf(const std::string& path) {
  std::string shape;
  for (const char letter : baseName(path)) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit || !shape.ends_with('#')) shape += digit ? '#' : letter;
  }
  return shape;
}

// A file whose first bytes are damaged is known by its name, which is like its neighbours'.
void addFolder(const std::string& folder, std::vector<std::string>& found) {
  std::vector<std::string> intact, others;
  std::set<std::string> shapes{"check#.trace"};
  std::error_code error;
  for (fs::recursive_directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    const std::string path = next->path();
    std::error_code ignored;
    if (baseName(path).starts_with(".partial-") || next->is_directory(ignored)) continue;
    const bool isCheckpoint =
        checkpoint::kindOfFile(path).value_or(FileKind::Content) != FileKind::Content;
    (isCheckpoint ? intact : others).push_back(path);
    if (isCheckpoint) shapes.insert(shapeOf(path));
  }
  if (error) throw Error(fmt::format("cannot read {}: {}", folder, error.message()));
  std::ranges::copy_if(others, std::back_inserter(intact), [&](const std::string& path) {
    return shapes.contains(shapeOf(path)) || path.ends_with(".checkpoint");
  });
  std::ranges::sort(intact, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  if (intact.empty()) printWarning(fmt::format("{} holds no checkpoints", folder));
  found.insert(found.end(), intact.begin(), intact.end());
}

std::optional<unsigned> numberInVariable(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? numberIn<unsigned>(text) : std::nullopt;
}

}  // namespace

std::vector<std::string> findCheckpoints(const std::vector<std::string>& paths) {
  std::vector<std::string> files, launches;
  for (const std::string& path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(checkpoint::fileOfLaunch(path), error);
    if (error) throw Error(fmt::format("cannot read {}: {}", path, error.message()));
    if (fs::is_directory(status)) {
      addFolder(path, files);
    } else if (paths.size() == 1 || checkpoint::kindOfFile(path) != FileKind::Content) {
      files.push_back(path);  // DIR/* names the content too.
    }
  }
  for (const std::string& file : files) {
    std::ranges::move(checkpoint::launchesIn(file), std::back_inserter(launches));
  }
  return launches;
}

// Some tools count shards from 0 and others from 1. Either way, N runs cover everything once.
Shard Shard::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const auto index = numberIn<unsigned>(trimmed(std::string_view(text).substr(0, slash)));
  const auto count = slash != text.npos
                         ? numberIn<unsigned>(trimmed(std::string_view(text).substr(slash + 1)))
                         : std::nullopt;
  if (!index || !count || *count == 0 || *index > *count) {
    throw Error(fmt::format("--shard: expected I/N, such as 0/4, but found '{}'", printable(text)));
  }
  return {*index % *count, *count};
}

std::optional<Shard> Shard::ofThisRank() {
  constexpr std::pair<const char*, const char*> kVariables[] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
      {"SLURM_PROCID", "SLURM_NTASKS"}};
  // A batch script has these variables too, but it is one process.
  const bool inBatchScript = std::getenv("SLURM_JOB_ID") != nullptr &&
                             std::getenv("SLURM_JOB_NAME") != nullptr &&
                             std::getenv("SLURM_STEP_ID") == nullptr;
  for (const auto& [rank, size] : kVariables) {
    if (inBatchScript && std::string_view(rank).starts_with("SLURM")) break;
    const auto index = numberInVariable(rank), count = numberInVariable(size);
    if (index && count && *index < *count) return Shard{*index, *count};
  }
  return std::nullopt;
}

std::vector<std::string> Shard::select(const std::vector<std::string>& files) const {
  std::vector<std::string> mine;
  for (std::size_t at = index; at < files.size(); at += count) mine.push_back(files[at]);
  return mine;
}

}  // namespace ocelot::tools
