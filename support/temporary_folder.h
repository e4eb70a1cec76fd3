#pragma once

#include <string>

namespace ocelot {

// A new folder that only this user can enter. It is removed with all that is in it.
class TemporaryFolder {
 public:
  // Throws Error.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace ocelot
