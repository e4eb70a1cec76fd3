#include "tools/manual.h"

#include <fmt/core.h>

#include "support/text.h"

namespace ocelot::tools {
namespace {

// So that what is copied from the page can be typed.
std::string escaped(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    result += c == '\\'   ? "\\e"
              : c == '-'  ? "\\-"
              : c == '\'' ? "\\(aq"
              : c == '`'  ? "\\(ga"
                          : std::string(1, c);
  }
  return result;
}

std::string synopsis(const std::string& name, const Command& command) {
  std::string text = fmt::format("\\fB{}\\fR", escaped(name));
  if (!command.options.empty()) text += " [\\fIOPTIONS\\fR]";
  for (const Parameter& operand : command.operands) {
    text += fmt::format(" \\fI{}\\fR", escaped(operand.names.front()));
  }
  return text + '\n';
}

std::string parameters(const std::vector<Parameter>& all) {
  std::string text;
  for (const Parameter& parameter : all) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", escaped(joined(parameter.names)),
                        escaped(parameter.valueName), escaped(parameter.help));
  }
  return text;
}

std::string paragraphs(const std::string& notes) {
  std::string text;
  for (const std::string& line : splitLines(notes)) {
    text += line.empty()             ? ".PP\n"
            : line.starts_with("  ") ? ".EX\n" + escaped(line) + "\n.EE\n"
                                     : escaped(line) + '\n';
  }
  return replaced(text, ".EE\n.EX\n", "");
}

}  // namespace

std::string manualPage(const Command& program, const std::string& otherProgram) {
  std::string page = fmt::format(".TH {0} 1 \"\" \"Ocelot {1}\"\n.SH NAME\n{0} \\- {2}\n",
                                 program.name, OCELOT_VERSION, escaped(program.summary));
  page += ".SH SYNOPSIS\n" + synopsis(program.name, program);
  for (const Command& command : program.commands) {
    page += ".br\n" + synopsis(program.name + ' ' + command.name, command);
  }
  page += ".SH DESCRIPTION\n" + paragraphs(program.notes);
  page += ".SH OPTIONS\n" + parameters(program.options);
  if (!program.commands.empty()) page += ".SH COMMANDS\n";
  for (const Command& command : program.commands) {
    page += fmt::format(".SS {} {}\n{}.\n", program.name, command.name, escaped(command.summary));
    if (!command.notes.empty()) page += ".PP\n" + paragraphs(command.notes);
    page += parameters(command.operands) + parameters(command.options);
  }
  return page + fmt::format(
                    ".SH SEE ALSO\n.BR {} (1).\n"
                    "The full manual is installed in \\fIshare/doc/ocelot\\fR.\n",
                    otherProgram);
}

}  // namespace ocelot::tools
