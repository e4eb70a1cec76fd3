// OcelotConfig: prints what a build needs in order to link a program against Ocelot.
#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/diagnostics.h"
#include "tools/exit_status.h"
#include "tools/installation.h"

namespace ocelot::tools {
namespace {

struct Question {
  char letter;
  const char* name;
  const char* help;
  std::string answer;
};

std::vector<Question> questions(const Installation& ocelot) {
  // Both nvcc and g++ accept this way to give a search path.
  const std::string libs = fmt::format("-L{0} -locelot -Xlinker -rpath={0}", ocelot.libraries());
  return {
      {'v', "version", "Ocelot's version", OCELOT_VERSION},
      {'x', "cxxflags", "Flags for compiling against Ocelot's headers", "-I" + ocelot.headers()},
      {'l', "libs", "Flags for linking against libocelot", libs},
      {'p', "prefix", "The folder that holds the three below", ocelot.prefix},
      {'i', "includedir", "The folder of the headers", ocelot.headers()},
      {'L', "libdir", "The folder of the libraries", ocelot.libraries()},
      {'b', "bindir", "The folder of the programs", ocelot.binaries()},
  };
}

void printUsage(std::FILE* stream, const std::vector<Question>& all) {
  fmt::print(stream,
             "Prints what a build needs in order to link a program against Ocelot.\n"
             "Usage: OcelotConfig OPTION...\n\nOptions:\n");
  for (const Question& question : all) {
    fmt::print(stream, "  -{},--{:<12}{}\n", question.letter, question.name, question.help);
  }
  fmt::print(stream, "\nExample:\n  nvcc -cudart none x.cu $(OcelotConfig -l) && ./a.out\n");
}

int answer(int argc, char** argv) {
  const std::vector<Question> all = questions(Installation::find());
  std::string letters = "h";
  std::vector<option> options{{"help", no_argument, nullptr, 'h'}};
  for (const Question& question : all) {
    letters += question.letter;
    options.push_back({question.name, no_argument, nullptr, question.letter});
  }
  options.push_back({});

  std::string line;
  for (int letter;
       (letter = getopt_long(argc, argv, letters.c_str(), options.data(), nullptr)) > 0;) {
    const auto question = std::ranges::find(all, letter, &Question::letter);
    if (question == all.end()) {
      printUsage(letter == 'h' ? stdout : stderr, all);
      return letter == 'h' ? 0 : kBadUsage;
    }
    line += (line.empty() ? "" : " ") + question->answer;
  }
  if (line.empty() || optind < argc) {
    printUsage(stderr, all);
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
