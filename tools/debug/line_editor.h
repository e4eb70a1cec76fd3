#pragma once

#include <optional>
#include <string>

struct editline;
struct history;

namespace ocelot::debugger {

// Reads commands from the standard input. On a terminal there is editing, completion, and a history
// that lasts between sessions.
class LineEditor {
 public:
  LineEditor();
  LineEditor(const LineEditor&) = delete;
  ~LineEditor();

  // Nothing at the end of the input. Ctrl-C begins the line again.
  std::optional<std::string> read(const char* prompt);

 private:
  void remember(const std::string& line);

  editline* editor_ = nullptr;
  history* history_ = nullptr;
  std::string historyFile_;
};

}  // namespace ocelot::debugger
