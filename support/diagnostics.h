// Ocelot's own messages. They go to stderr, each in one write, behind "==Ocelot== ".
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ocelot {

// A failure whose text is fit to show to the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void printMessage(std::string_view text);
void printWarning(std::string_view text);
void printError(std::string_view text);

// A C++ name as the programmer wrote it; any other name unchanged.
std::string demangle(std::string_view name);

}  // namespace ocelot
