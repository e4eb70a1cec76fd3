#include "executive/llvm/stepping/requests.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "executive/memory/gdb_view.h"

namespace ocelot::jit::stepping {
namespace {

using Position = std::array<std::uint32_t, 6>;

Position positionOf(const LaunchInfo& launch, const ThreadId& id) {
  const Dim3 thread = launch.block.coordinatesOf(id.index);
  return {id.block.x, id.block.y, id.block.z, thread.x, thread.y, thread.z};
}

Position completed(const Requests::Coordinates& named, Position rest) {
  for (std::size_t axis = 0; axis < rest.size(); ++axis) {
    if (named[axis] >= 0) rest[axis] = named[axis];
  }
  return rest;
}

}  // namespace

Requests& Requests::ofGdb() {
  static Requests none;
  const char* const folder = secure_getenv(executive::kGdbVariable);
  if (folder == nullptr) return none;
  const int file = open((std::string(folder) + kRequestsFile).c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return none;
  void* const bytes = mmap(nullptr, sizeof(Requests), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return bytes != MAP_FAILED ? *static_cast<Requests*>(bytes) : none;
}

bool Requests::mayStop(const LaunchInfo& launch, const ThreadId& thread) const {
  const Position position = positionOf(launch, thread);
  return completed(only, position) == position;
}

std::optional<ThreadId> Requests::take(const LaunchInfo& launch, const ThreadId& current) {
  shows = 0;
  const auto [blockX, blockY, blockZ, x, y, z] = completed(shown, positionOf(launch, current));
  const Dim3 shape = launch.block;
  if (x >= shape.x || y >= shape.y || z >= shape.z) return std::nullopt;
  return ThreadId{{blockX, blockY, blockZ}, x + shape.x * (y + shape.y * z)};
}

}  // namespace ocelot::jit::stepping
