// How the findings of all descendants of the launcher become one report and one exit status.
#pragma once

#include <string>
#include <vector>

#include "support/configuration.h"
#include "support/temporary_folder.h"

namespace ocelot {

class FindingList;

// Each process keeps its findings in a file of its own, from the moment they are made, in a
// temporary folder that this class owns. So they outlive a crash or a kill.
class ReportCollector {
 public:
  // Call before starting the program: names the folder in this process's environment.
  // Throws Error if a report cannot be written, or the suppressions cannot be read.
  explicit ReportCollector(const Configuration& configuration);
  ReportCollector(const ReportCollector&) = delete;
  ReportCollector& operator=(const ReportCollector&) = delete;

  // Call once the program has ended, in whatever way, or could not start. Merges the findings,
  // writes the report, prints a summary if there are any, and returns the launcher's exit status:
  // `programStatus`, unless that is 0 and there are findings or the report could not be written.
  int finish(int programStatus);

  // How many different findings the descendants have made so far, without the suppressed ones.
  std::size_t countFindings() const;

 private:
  Configuration configuration_;
  TemporaryFolder folder_;
  std::string outerFile_;  // For the launcher that this one runs under, if any.
};

// A file that the configuration asks for.
struct ReportFile {
  std::string path;
  bool isSarif;

  // Throws Error.
  void write(const FindingList& list) const;
};
std::vector<ReportFile> reportFiles(const Configuration& configuration);

// For a descendant: a fresh path in the launcher's folder. Empty if there is no launcher.
std::string newFindingsFile();
// Whether a launcher is still going to read that path.
bool launcherIsWaiting(const std::string& findingsFile);

}  // namespace ocelot
