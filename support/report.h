// How the findings of all descendants of the launcher become one report and one exit status.
#pragma once

#include <string>

#include "support/configuration.h"

namespace ocelot {

// Each process keeps its findings in a file of its own, from the moment they are made, in a
// temporary folder that this class owns. So they outlive a crash or a kill.
class ReportCollector {
 public:
  // Call before starting the program: names the folder in this process's environment.
  // Throws Error if the report file cannot be written.
  explicit ReportCollector(const Configuration& configuration);
  ReportCollector(const ReportCollector&) = delete;
  ReportCollector& operator=(const ReportCollector&) = delete;
  ~ReportCollector();

  // Call once the program has ended, in whatever way, or could not start. Merges the findings,
  // writes the report, prints a summary if there are any, and returns the launcher's exit status:
  // `programStatus`, unless that is 0 and there are findings or the report could not be written.
  int finish(int programStatus);

 private:
  Configuration configuration_;
  std::string folder_;
  std::string outerFile_;  // For the launcher that this one runs under, if any.
};

// For a descendant: a fresh path in the launcher's folder. Empty if there is no launcher.
std::string newFindingsFile();
// Whether a launcher is still going to read that path.
bool launcherIsWaiting(const std::string& findingsFile);

}  // namespace ocelot
