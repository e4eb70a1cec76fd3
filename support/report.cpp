#include "support/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <set>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/finding_list.h"
#include "support/finding_text.h"
#include "support/sarif.h"
#include "support/suppressions.h"

namespace ocelot {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderVariable = "OCELOT_FINDINGS";
constexpr std::size_t kLargestFile = std::size_t{256} << 20;

void attempt(std::vector<std::string>& problems, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    problems.emplace_back(error.what());
  }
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

FindingList mergeFindings(const std::string& folder, std::vector<std::string>& problems) {
  FindingList all;
  attempt(problems, [&] {
    for (const std::string& file : findingsFiles(folder)) {
      attempt(problems, [&] { all.merge(FindingList::fromJson(readFile(file, kLargestFile))); });
    }
  });
  return all;
}

}  // namespace

void ReportFile::write(const FindingList& list) const {
  writeFile(path, isSarif ? toSarif(list) : list.toJson());
}

std::vector<ReportFile> reportFiles(const Configuration& configuration) {
  std::vector<ReportFile> files{
      {configuration.reportFile, configuration.reportFile.ends_with(".sarif")},
      {configuration.sarifFile, true}};
  std::erase_if(files, [](const ReportFile& file) { return file.path.empty(); });
  return files;
}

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
  for (const ReportFile& file : reportFiles(configuration_)) {
    if (!isStream(file.path)) writeFile(file.path, "");
  }
  warnOfUnknownKinds(loadSuppressions(configuration_));
  setenv(kFolderVariable, folder_.path().c_str(), 1);
}

std::size_t ReportCollector::countFindings() const {
  std::vector<std::string> problems;  // They are for `finish` to tell.
  return mergeFindings(folder_.path(), problems).findings().size();
}

int ReportCollector::finish(int programStatus) {
  std::vector<std::string> problems;
  const FindingList all = mergeFindings(folder_.path(), problems);
  for (const ReportFile& file : reportFiles(configuration_)) {
    attempt(problems, [&] { file.write(all); });
  }
  const std::string summary = renderSummary(all, configuration_.printLimit);
  if (!summary.empty()) {
    if (launcherIsWaiting(outerFile_))
      attempt(problems, [&] { writeFile(outerFile_, all.toJson()); });
    printMessage(summary);
  }
  for (const std::string& problem : problems) printError("the report is incomplete: " + problem);
  if (programStatus != 0) return programStatus;
  if (!problems.empty()) return EXIT_FAILURE;
  return all.empty() ? 0 : configuration_.errorExitCode;
}

}  // namespace ocelot
