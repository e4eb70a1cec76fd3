#pragma once

#include <string>
#include <vector>

namespace ocelot::tools {

struct ReportArguments {
  std::string path;  // A database, its folder, or the folder of one run. Empty for the usual one.
  std::vector<std::string> tables, kernels;
  bool eachLaunch = false, list = false, last = false;
};

// `ocelot report`: prints what the stock generators have written. Returns the exit status.
int reportMetrics(const ReportArguments& arguments);

}  // namespace ocelot::tools
