#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/replay.h"

namespace ocelot::checkpoint {

// Compares what a replay leaves in memory with what its checkpoint expects. As the replay's
// recording it also notices changes to memory that the original launch did not touch.
class Comparison final : public LaunchRecording {
 public:
  Comparison(const CheckpointFile& file, const ReplayOptions& options);

  void before(const MemoryPiece& piece) override;
  void after(const MemoryPiece& piece) override;
  void finish(std::vector<BufferInfo>, LaunchOutcome) override {}

  // `bytesOf` gives null for a buffer that is not allocated. No lines mean no differences.
  std::vector<std::string> differences(
      const std::function<const std::byte*(const Buffer&)>& bytesOf);

 private:
  struct Part {
    MemoryRange range;
    std::uint64_t position;  // In its piece's bytes.
  };
  struct Stray {
    std::uint64_t bytes = 0, firstOffset = 0;
  };

  std::vector<Part> unrecordedParts(const MemoryPiece& piece) const;

  const CheckpointFile& file_;
  const ReplayOptions& options_;
  std::map<Address, std::vector<MemoryRange>> recorded_;
  std::mutex mutex_;
  std::map<std::pair<Address, std::uint64_t>, Bytes> originals_;  // Without those of zeros.
  std::map<Address, Stray> strays_;
};

// "parameter 2, 4,096 bytes of device memory at 0x550500010000"
std::string describe(const Buffer& buffer, const LaunchSetup& setup);

}  // namespace ocelot::checkpoint
