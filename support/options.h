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
  using Getter = std::string (*)(const Configuration&);

  std::string_view key;  // "executive.seed"
  Setter set;
  Getter get;          // Null if descendants need not be told.
  Flag flag;           // Without a name if there is none.
  Setter setFromFlag;  // Null if the flag's value is written as the key's.
  bool isList;
  std::string_view alsoSetBy;  // The flag of another key that sets this one too.
};

inline constexpr unsigned kMaxDevices = 64;
inline constexpr std::string_view kLogKey = "report.logFile";

std::span<const Option> options();

// Keys of the original Ocelot that are accepted and do nothing.
std::span<const std::string> inertKeys();

}  // namespace ocelot
