// `ocelot report` prints a table or refuses it. The input's first byte chooses which table the rest
// is, and whether that comes after the right header.
#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"
#include "tools/report/metrics_report.h"
#include "trace/metrics/tables.h"

using namespace ocelot;

namespace {

struct RunFolder {
  RunFolder() {
    if (mkdtemp(path.data()) == nullptr) std::abort();
  }
  ~RunFolder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "fuzz-metrics-XXXXXX";
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const RunFolder folder;
  if (size == 0) return 0;
  const metrics::Table& table = *metrics::kTables[data[0] / 4 % metrics::kTables.size()];
  const std::string name(table.name);
  const std::string header = data[0] & 1 ? joined(metrics::columnNames(table), ",") + '\n' : "";
  writeFile(folder.path + '/' + name + ".csv", header + std::string(data + 1, data + size));
  try {
    tools::reportMetrics({.path = folder.path, .tables = {name}, .eachLaunch = (data[0] & 2) != 0});
  } catch (const Error&) {
    // Refused.
  }
  return 0;
}
