// usage: alter_checkpoint PACKED CHANGE...
// Writes CHANGE.checkpoint for each change: a file with right checksums and wrong contents.
#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <random>

#include "support/files.h"
#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/checkpoint_folder.h"

using namespace ocelot;
using namespace ocelot::checkpoint;

namespace {

Buffer& bufferOf(Checkpoint& checkpoint, AllocationKind kind) {
  return *std::ranges::find(checkpoint.buffers, kind, &Buffer::kind);
}

const std::map<std::string, std::function<void(Checkpoint&)>> kChanges{
    {"expectation", [](auto& c) { bufferOf(c, AllocationKind::Managed).pieces[0].after = kZeros; }},
    {"vast-buffer", [](auto& c) { bufferOf(c, AllocationKind::Managed).size = 1ULL << 60; }},
    {"host-address", [](auto& c) { bufferOf(c, AllocationKind::Registered).kind = {}; }},
    {"overlap", [](auto& c) { bufferOf(c, AllocationKind::Device).size = 1 << 26; }},
    {"outside", [](auto& c) { c.buffers[0].pieces[0].ranges[0].offset = -2; }},
    {"texture", [](auto& c) { c.outcome.textures[0].properties.push_back({"bits", 12}); }},
    {"kernel", [](auto& c) { c.setup.kernel = "../other"; }},
    {"block", [](auto& c) { c.setup.block.x = 1 << 20; }},
    {"parameters", [](auto& c) { c.setup.parameters.resize(100); }}};

// Sets a few of the numbers to values near them, or near a limit.
void lieAtRandom(Checkpoint& checkpoint, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<std::function<void()>> lies;
  const auto offer = [&](auto&... fields) {
    (lies.push_back([&random, &field = fields] {
      const auto old = static_cast<std::uint64_t>(field), bit = std::uint64_t{1} << random() % 64;
      const std::uint64_t values[] = {0,   old + 1, old - 1,       old * 2,     old ^ bit,
                                      bit, bit - 1, old + 0x10000, random() % 8};
      field = static_cast<std::remove_reference_t<decltype(field)>>(
          values[random() % std::size(values)]);
    }),
     ...);
  };
  LaunchSetup& setup = checkpoint.setup;
  offer(setup.unit, setup.block.x, setup.cluster.x, setup.dynamicSharedBytes, setup.cooperative,
        setup.stackBytes, setup.heapBytes, checkpoint.texts.size, checkpoint.symbols.blocks[0]);
  for (std::byte& byte : setup.parameters) offer(byte);
  for (Buffer& buffer : checkpoint.buffers) {
    offer(buffer.address, buffer.size, buffer.kind, buffer.lifetime, buffer.aliasOf);
    for (Piece& piece : buffer.pieces) offer(piece.ranges[0].offset, piece.before, piece.after);
  }
  for (TextureInfo& texture : checkpoint.outcome.textures) {
    offer(texture.handle);
    for (TextureInfo::Property& property : texture.properties) offer(property.value);
  }
  for (unsigned count = 1 + random() % 2; count > 0; --count) lies[random() % lies.size()]();
}

}  // namespace

int main(int argc, char** argv) {
  const CheckpointFile file(argv[1]);
  const std::string bytes = readFile(argv[1], kMostRecordBytes);
  const Position record = BlockReader(argv[1]).header().record;
  const auto blocks = std::as_bytes(std::span(bytes)).subspan(kHeaderBytes, record - kHeaderBytes);
  for (const std::string change : std::span(argv + 2, argv + argc)) {
    Checkpoint checkpoint = file.checkpoint();
    if (change.starts_with("seed")) {
      lieAtRandom(checkpoint, std::stoul(change.substr(std::strlen("seed"))));
    } else {
      kChanges.at(change)(checkpoint);
    }
    const Bytes altered = launchFile(checkpoint, {}, blocks);
    writeFile(change + ".checkpoint",
              {reinterpret_cast<const char*>(altered.data()), altered.size()});
  }
}
