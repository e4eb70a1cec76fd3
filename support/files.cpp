#include "support/files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(std::string_view action, const std::string& path, int cause) {
  throw Error(fmt::format("cannot {} {}: {}", action, path, std::strerror(cause)));
}

bool write(const std::string& path, const char* mode, std::string_view content) {
  const File file(std::fopen(path.c_str(), mode));
  return file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
         std::fflush(file.get()) == 0;
}

bool replace(const std::string& path, std::string_view content) {
  std::error_code error;
  if (fs::is_symlink(path, error)) return false;
  const std::string partial = fmt::format("{}.{}.part", path, getpid());
  if (write(partial, "we", content) && std::rename(partial.c_str(), path.c_str()) == 0) return true;
  std::remove(partial.c_str());
  return false;
}

bool isOpenAs(int descriptor, const struct stat& file) {
  struct stat open{};
  return fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino;
}

}  // namespace

std::string readFile(const std::string& path, std::size_t limit) {
  const File file(std::fopen(path.c_str(), "re"));
  if (!file) fail("read", path, errno);
  std::string content;
  std::array<char, 16384> buffer;
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    content.append(buffer.data(), size);
    if (content.size() > limit) {
      throw Error(fmt::format("{} is larger than the limit of {}", path, counted(limit, "byte")));
    }
  }
  if (std::ferror(file.get()) != 0) fail("read", path, errno);
  return content;
}

void writeFile(const std::string& path, std::string_view content) {
  if (isStream(path)) {
    if (!write(path, "ae", content)) fail("write", path, errno);
    return;
  }
  std::error_code error;
  fs::create_directories(fs::path(absolutePath(path)).parent_path(), error);
  if (error) fail("create the folder of", path, error.value());
  // A link, or a file in a folder that is not ours, is written in place.
  if (!replace(path, content) && !write(path, "we", content)) fail("write", path, errno);
}

void createFolders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("create the folder", path, error.value());
}

bool isRegularFile(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool isStream(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || S_ISDIR(file.st_mode)) return false;
  return !S_ISREG(file.st_mode) || isOpenAs(STDOUT_FILENO, file) || isOpenAs(STDERR_FILENO, file);
}

std::string workingDirectory() {
  std::error_code error;
  return fs::current_path(error) / "";
}

std::string absolutePath(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

std::string normalPath(const std::string& path) { return fs::path(path).lexically_normal(); }

std::string displayPath(const std::string& path) {
  const std::string folder = workingDirectory(), normal = normalPath(path);
  return normal.starts_with(folder) ? normal.substr(folder.size()) : normal;
}

std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

std::string_view baseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace ocelot
