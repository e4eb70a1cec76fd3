#include "support/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/finding_list.h"
#include "support/finding_text.h"

namespace ocelot {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderVariable = "OCELOT_FINDINGS";
constexpr std::size_t kLargestFile = std::size_t{256} << 20;

std::string makeTemporaryFolder() {
  const char* const parents[] = {std::getenv("TMPDIR"), "/tmp", "/dev/shm"};
  for (const char* parent : parents) {
    if (!parent || *parent == '\0') continue;
    std::string folder = absolutePath(parent) + "/ocelot-XXXXXX";
    if (mkdtemp(folder.data())) return folder;
  }
  throw Error(fmt::format("cannot create a temporary folder: {}; set TMPDIR to a writable folder",
                          std::strerror(errno)));
}

// In the order in which their processes began to use CUDA.
std::set<std::string> findingsFiles(const std::string& folder) {
  std::set<std::string> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  if (error) throw Error(fmt::format("cannot read {}: {}", folder, error.message()));
  return files;
}

}  // namespace

std::string newFindingsFile() {
  const char* folder = std::getenv(kFolderVariable);
  if (!folder || *folder == '\0') return {};
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  return fmt::format("{}/{:020}-{}.json", folder, now, getpid());
}

bool launcherIsWaiting(const std::string& findingsFile) {
  return access(fs::path(findingsFile).parent_path().c_str(), W_OK) == 0;
}

ReportCollector::ReportCollector(const Configuration& configuration)
    : configuration_(configuration), outerFile_(newFindingsFile()) {
  // An earlier run's report must not pass for this one's, even if the launcher is killed.
  const std::string& report = configuration_.reportFile;
  if (!report.empty() && !isStream(report)) writeFile(report, "");
  folder_ = makeTemporaryFolder();
  setenv(kFolderVariable, folder_.c_str(), 1);
}

ReportCollector::~ReportCollector() {
  std::error_code error;
  fs::remove_all(folder_, error);
}

int ReportCollector::finish(int programStatus) {
  bool failed = false;
  const auto attempt = [&failed](auto step) {
    try {
      step();
    } catch (const Error& error) {
      printError(fmt::format("the report is incomplete: {}", error.what()));
      failed = true;
    }
  };

  FindingList all;
  attempt([&] {
    for (const std::string& file : findingsFiles(folder_)) {
      attempt([&] { all.merge(FindingList::fromJson(readFile(file, kLargestFile))); });
    }
  });
  const std::string& report = configuration_.reportFile;
  if (!report.empty()) attempt([&] { writeFile(report, all.toJson()); });
  if (!all.empty()) {
    if (launcherIsWaiting(outerFile_)) attempt([&] { writeFile(outerFile_, all.toJson()); });
    printMessage(renderSummary(all));
  }
  if (programStatus != 0) return programStatus;
  if (failed) return EXIT_FAILURE;
  return all.empty() ? 0 : configuration_.errorExitCode;
}

}  // namespace ocelot
