// Which checkpoints a replay is about.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ocelot::tools {

// The names of launches. A folder stands for the files of checkpoints below it, damaged ones too,
// in the order of their numbers. Throws Error.
std::vector<std::string> findCheckpoints(const std::vector<std::string>& paths);

// One of `count` parts, which take the checkpoints in turn.
struct Shard {
  unsigned index = 0, count = 1;

  // From "I/N". Throws Error.
  static Shard parse(const std::string& text);
  // That of this rank, under mpirun or srun.
  static std::optional<Shard> ofThisRank();

  std::vector<std::string> select(const std::vector<std::string>& files) const;
};

}  // namespace ocelot::tools
