// Debug information is read soundly or refused. Few mutations of a text leave it well formed, so a
// short input stands for edits to the numbers of a sample.
#include <cstdint>
#include <cstdlib>
#include <map>

#include "support/files.h"
#include "tests/ptx/debug_promises.h"

using namespace ocelot;

namespace {

constexpr std::size_t kMostEdits = 32;

void tryText(std::string text) {
  try {
    const std::string_view broken = ptx::test::brokenPromise(ptx::Module(std::move(text), "input"));
    if (broken.empty()) return;
    printError(broken);
    std::abort();
  } catch (const Error&) {
    // Refused.
  }
}

// Each three bytes choose a number of the debug sections, and give it a value.
std::string edited(const std::uint8_t* data, std::size_t size) {
  static const std::string sample = readFile(OCELOT_SOURCE_DIR "/tests/ptx/described.ptx", 1 << 20);
  static const std::vector<std::size_t> numbers = [] {
    std::vector<std::size_t> found;
    for (std::size_t at = sample.find(".section"); at + 1 < sample.size(); ++at) {
      const bool starts = sample[at] == ' ' || sample[at] == ',';
      if (starts && sample[at + 1] >= '0' && sample[at + 1] <= '9') found.push_back(at + 1);
    }
    return found;
  }();
  std::map<std::size_t, unsigned, std::greater<>> edits;
  for (std::size_t i = 0; i + 3 <= size; i += 3) {
    edits[numbers[(data[i] | data[i + 1] << 8) % numbers.size()]] = data[i + 2];
  }
  std::string text = sample;
  for (const auto& [at, value] : edits) {
    text.replace(at, text.find_first_not_of("0123456789", at) - at, std::to_string(value));
  }
  return text;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tryText(size <= 3 * kMostEdits ? edited(data, size) : std::string(data, data + size));
  return 0;
}
