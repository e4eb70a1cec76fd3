#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>

#include "support/diagnostics.h"
#include "support/files.h"

namespace ocelot::test {

// Runs `body` in a child process that exits with its result. Returns the status as a shell would.
inline int inChild(const std::function<int()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    try {
      std::exit(body());
    } catch (const Error& error) {
      printError(error.what());
      std::exit(2);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// A scratch folder in which to run code that reads or changes the state of its process.
class Sandbox {
 public:
  Sandbox() : folder_(std::filesystem::temp_directory_path() / "ocelot-test-XXXXXX") {
    if (!mkdtemp(folder_.data())) throw Error("cannot create " + folder_);
  }
  ~Sandbox() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + '/' + name; }
  std::string read(const std::string& name) const { return readFile(path(name), 1 << 24); }
  std::string errors() const { return read("stderr"); }

  int run(const std::function<int()>& body) const {
    return inChild([&] {
      for (const char* name : {"OCELOT_CONFIG", "OCELOT_SETTINGS", "OCELOT_FINDINGS"}) {
        unsetenv(name);
      }
      std::filesystem::current_path(folder_);
      if (!std::freopen("stderr", "w", stderr)) throw Error("cannot redirect stderr");
      std::setbuf(stderr, nullptr);
      return body();
    });
  }

 private:
  std::string folder_;
};

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

}  // namespace ocelot::test
