// A checkpoint is read or refused. Checksums would stop nearly every mutation, so the input is also
// tried as the record of a sample, as a series, and as symbols.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "support/files.h"
#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/comparison.h"
#include "trace/checkpoint/elements.h"
#include "trace/checkpoint/encoding.h"

using namespace ocelot;
using namespace ocelot::checkpoint;

namespace {

const std::string kSample = OCELOT_SOURCE_DIR "/tests/checkpoints/version1/walk.checkpoint";

void tryLaunch(const std::string& name) {
  try {
    const CheckpointFile file(name);
    pointeeTypes(file.checkpoint().setup.kernel);
    file.symbols();
    static const Bytes zeros(1 << 20);
    const ReplayOptions options;
    Comparison(file, options).differences([](const Buffer& buffer) {
      return buffer.size <= zeros.size() ? zeros.data() : nullptr;
    });
    file.packed();
  } catch (const Unreadable&) {
    // Refused.
  }
}

void tryAsFile(std::span<const std::byte> bytes) {
  static const File memory(memfd_create("checkpoint", 0));
  if (ftruncate(memory.descriptor(), 0) != 0) std::abort();
  memory.write(0, bytes);
  for (const std::string& name :
       launchesIn("/proc/self/fd/" + std::to_string(memory.descriptor()))) {
    tryLaunch(name);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto input = std::as_bytes(std::span(data, size));
  tryAsFile(input);

  static const std::string sample = readFile(kSample, kMostRecordBytes);
  static const Position record = BlockReader(kSample).header().record;
  const auto start = std::as_bytes(std::span(sample)).first(record);
  Bytes file(start.begin(), start.end());
  appendBlock(file, input, hashOf(input));
  tryAsFile(file);

  Bytes series;
  appendHeader(series, {FileKind::Series, {}, kHeaderBytes + size / 2});
  series.insert(series.end(), input.begin(), input.end());
  tryAsFile(series);

  try {
    decode<std::vector<ProgramSymbol>>(input);
  } catch (const Error&) {
    // Refused.
  }
  return 0;
}
