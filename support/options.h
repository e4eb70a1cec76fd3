// Every key of configure.ocelot and every flag of the launcher, each declared once.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/configuration.h"

namespace ocelot {

// What the user asked for, which may be more than exists.
struct Request {
  Configuration configuration;
  bool devicesListed = false;  // The list overrides the switches.
  std::map<std::string, bool> deviceSwitches;
};

struct Option {
  // Throws Error, which says what was expected. A list comes with commas between its items,
  // or with line ends if its flag repeats.
  using Setter = void (*)(Request&, std::string_view value);

  std::string_view key;  // "executive.seed"
  Setter set;
  std::string (*get)(const Configuration&);  // Null if descendants need not be told.
  Flag flag;                                 // Without a name if there is none.
  Setter setFromFlag;                        // Null if the flag's value is written as the key's.
  bool isList;
  std::string_view alsoSetBy;  // The flag of another key that sets this one too.
};

inline constexpr std::string_view kLogKey = "report.logFile";

std::span<const Option> options();

// Keys of the original Ocelot that are accepted and do nothing.
std::span<const std::string> inertKeys();

// Leaves out the devices that do not exist, and adds a warning for them.
Configuration grant(Request request, std::vector<std::string>& warnings);

}  // namespace ocelot
