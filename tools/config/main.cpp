// OcelotConfig: prints what a build needs in order to link a program against Ocelot.
#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/diagnostics.h"
#include "tools/config/plain_path.h"
#include "tools/exit_status.h"
#include "tools/installation.h"
#include "tools/manual.h"

namespace ocelot::tools {
namespace {

Installation forFlags() { return {plainPath(Installation::find().prefix)}; }

// Both nvcc and g++ accept this way to give a search path. The second folder serves a program that
// also names -lcuda, -lcudart or a library such as -lcublas.
std::string linkFlags() {
  const Installation ocelot = forFlags();
  return fmt::format("-L{0} -L{1} -locelot -Xlinker -rpath={0}:{1}", ocelot.libraries(),
                     ocelot.replacements());
}

struct Question {
  char letter;
  const char* name;
  const char* help;
  std::string (*answer)();
};

constexpr const char* kSummary =
    "Prints what a build needs in order to link a program against Ocelot.";
constexpr const char* kExample = "Example:\n  nvcc -cudart none x.cu $(OcelotConfig -l) && ./a.out";

std::string manual();

constexpr Question kQuestions[] = {
    {'v', "version", "Ocelot's version", [] { return std::string(OCELOT_VERSION); }},
    {'x', "cxxflags", "Flags for compiling against Ocelot's headers",
     [] { return "-I" + forFlags().headers(); }},
    {'l', "libs", "Flags for linking against libocelot", linkFlags},
    {'t', "trace", "The same: libocelot has the trace generators too", linkFlags},
    {'p', "prefix", "The folder that holds the three below",
     [] { return Installation::find().prefix; }},
    {'i', "includedir", "The folder of the headers", [] { return Installation::find().headers(); }},
    {'L', "libdir", "The folder of the libraries", [] { return Installation::find().libraries(); }},
    {'b', "bindir", "The folder of the programs", [] { return Installation::find().binaries(); }},
    {'m', "manual", "The source of this program's man page", manual},
};

std::string manual() {
  Command program{.name = "OcelotConfig", .summary = kSummary, .notes = kExample};
  for (const Question& question : kQuestions) {
    program.options.push_back(
        {{{'-', question.letter}, std::string("--") + question.name}, "", question.help});
  }
  return manualPage(program, "ocelot");
}

void printUsage(std::FILE* stream) {
  fmt::print(stream, "{}\nUsage: OcelotConfig OPTION...\n\nOptions:\n", kSummary);
  for (const Question& question : kQuestions) {
    fmt::print(stream, "  -{},--{:<12}{}\n", question.letter, question.name, question.help);
  }
  fmt::print(stream, "\n{}\n", kExample);
}

int answer(int argc, char** argv) {
  std::string letters = "h";
  std::vector<option> options{{"help", no_argument, nullptr, 'h'}};
  for (const Question& question : kQuestions) {
    letters += question.letter;
    options.push_back({question.name, no_argument, nullptr, question.letter});
  }
  options.push_back({});

  std::string line;
  for (int letter;
       (letter = getopt_long(argc, argv, letters.c_str(), options.data(), nullptr)) > 0;) {
    const Question* question = std::ranges::find(kQuestions, letter, &Question::letter);
    if (question == std::end(kQuestions)) {
      printUsage(letter == 'h' ? stdout : stderr);
      return letter == 'h' ? 0 : kBadUsage;
    }
    line += (line.empty() ? "" : " ") + question->answer();
  }
  if (line.empty() || optind < argc) {
    printUsage(stderr);
    return kBadUsage;
  }
  fmt::print("{}\n", line);
  return 0;
}

}  // namespace
}  // namespace ocelot::tools

int main(int argc, char** argv) {
  try {
    return ocelot::tools::answer(argc, argv);
  } catch (const std::exception& error) {
    ocelot::printError(error.what());
    return ocelot::tools::kFailure;
  }
}
