#include "tools/debug/line_editor.h"

#include <fmt/core.h>
#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_folders.h"
#include "trace/debugger/commands.h"
#include "trace/debugger/prompt.h"

namespace ocelot::debugger {
namespace {

constexpr int kRememberedLines = 1000;

const char* promptOf(EditLine* editor) {
  void* prompt = nullptr;
  el_get(editor, EL_CLIENTDATA, &prompt);
  return static_cast<const char*>(prompt);
}

unsigned char complete(EditLine* editor, int) {
  const LineInfo* const info = el_line(editor);
  const std::string line(info->buffer, info->cursor);
  const std::vector<std::string> names = completeCommand(line);
  if (names.empty()) return CC_ERROR;
  std::string common = names[0] + ' ';
  for (const std::string& name : names)
    common.erase(std::ranges::mismatch(common, name + ' ').in1, common.end());
  const std::string added = common.substr(line.size() - (line.rfind(' ') + 1));
  if (!added.empty()) return el_insertstr(editor, added.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
  fmt::print("\n{}\n", joined(names, "  "));
  return CC_REDISPLAY;
}

// Empty if there is no place for one.
std::string findHistoryFile() {
  const std::string folder = userStateFolder();
  if (folder.empty()) return {};
  try {
    createFolders(folder);
  } catch (const Error&) {
    return {};
  }
  return folder + "/debugger_history";
}

}  // namespace

LineEditor::LineEditor() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return;
  std::setlocale(LC_CTYPE, "");
  editor_ = el_init("ocelot", stdin, stdout, stderr);
  if (editor_ == nullptr) return;
  history_ = history_init();
  historyFile_ = findHistoryFile();
  HistEvent event;
  ::history(history_, &event, H_SETSIZE, kRememberedLines);
  ::history(history_, &event, H_SETUNIQUE, 1);
  ::history(history_, &event, H_LOAD, historyFile_.c_str());
  el_set(editor_, EL_HIST, ::history, history_);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_PROMPT, promptOf);
  el_set(editor_, EL_ADDFN, "complete", "Complete a command", complete);
  el_set(editor_, EL_BIND, "^I", "complete", nullptr);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_, EL_BIND, "\033[3~", "ed-delete-next-char", nullptr);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  if (editor_ == nullptr) return;
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read(const char* prompt) {
  if (editor_ == nullptr) return askForLine(prompt);
  el_set(editor_, EL_CLIENTDATA, prompt);
  int length = 0;
  const char* text = nullptr;
  while ((text = el_gets(editor_, &length)) == nullptr) {
    if (length >= 0 || errno != EINTR) return std::nullopt;
    fmt::print("\nQuit\n");
  }
  const std::string line(trimmed(text));
  if (!line.empty()) remember(line);
  return line;
}

void LineEditor::remember(const std::string& line) {
  HistEvent event;
  ::history(history_, &event, H_ENTER, line.c_str());
  if (!historyFile_.empty()) ::history(history_, &event, H_SAVE, historyFile_.c_str());
}

}  // namespace ocelot::debugger
