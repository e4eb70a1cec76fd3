#include "trace/metrics/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/path_pattern.h"
#include "support/text.h"

namespace ocelot::metrics {
namespace {

[[noreturn]] void failToWrite(const std::string& path) {
  throw Error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

void writeAll(int file, std::string_view text, const std::string& path) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) failToWrite(path);
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

// A file that processes take turns at.
class LockedFile {
 public:
  explicit LockedFile(const std::string& path) : path_(path) {
    createFolders(folderOf(path));
    file_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file_ < 0) failToWrite(path);
    while (flock(file_, LOCK_EX) != 0 && errno == EINTR) {
    }
  }
  LockedFile(const LockedFile&) = delete;
  ~LockedFile() {
    flock(file_, LOCK_UN);  // A forked child may share the descriptor.
    close(file_);
  }

  off_t size() const { return lseek(file_, 0, SEEK_END); }
  void require(off_t offset, std::string_view text) const {
    std::string found(text.size(), '\0');
    if (pread(file_, found.data(), found.size(), offset) > 0 && found == text) return;
    throw Error(fmt::format("{} has another format; remove it, or name another file", path_));
  }
  void writeAt(off_t offset, std::string_view text) const {
    lseek(file_, offset, SEEK_SET);
    writeAll(file_, text, path_);
  }

 private:
  const std::string path_;
  int file_;
};

std::string headerOf(const Table& table) { return joined(columnNames(table), ",") + '\n'; }

std::string utcNow() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text;
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

// Process ids repeat, also between the hosts that share a folder.
std::string makeRunFolder(const std::string& parent) {
  std::string stem = Output::application().substr(0, 64);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  stem += fmt::format("-{}", getpid());
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = attempt == 0 ? stem : fmt::format("{}-{}", stem, attempt);
    if (mkdir((parent + name).c_str(), 0777) == 0) return name;
    if (errno != EEXIST) failToWrite(parent + name);
  }
}

}  // namespace

std::string hexadecimal(std::uint64_t number) { return fmt::format("{:#x}", number); }

Output::Output(const std::string& databasePattern)
    : database_(absolutePath(expandPath(databasePattern))), folder_(folderOf(database_)) {}

std::string Output::application() { return program_invocation_short_name; }

template <class Write>
void Output::attempt(Write write) {
  const std::lock_guard lock(mutex_);
  if (failed_) return;
  try {
    write();
  } catch (const Error& error) {
    failed_ = true;
    printWarning(fmt::format("{}; no more metrics are written", error.what()));
  }
}

const std::string& Output::runFolder() {
  if (!run_.empty()) return run_;
  const LockedFile database(database_);
  const std::string header = headerOf(kDatabase);
  if (database.size() == 0) database.writeAt(0, header);
  database.require(0, header);
  const std::string name = makeRunFolder(folder_);
  Rows entry;
  entry.add(name, application(), getpid(), utcNow());
  database.writeAt(database.size(), entry.text());
  return run_ = folder_ + name + '/';
}

void Output::append(const Table& table, const Rows& rows) {
  append(std::string(table.name) + ".csv", rows.text(), headerOf(table));
}

void Output::append(const std::string& name, std::string_view text, std::string_view header) {
  attempt([&] {
    const std::string path = runFolder() + name;
    const auto [entry, isNew] = files_.try_emplace(name, -1);
    int& file = entry->second;
    if (isNew) {
      file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
      if (file < 0) failToWrite(path);
      writeAll(file, header, path);
    }
    writeAll(file, text, path);
  });
}

void Output::appendShared(const std::string& path, const std::string& element) {
  attempt([&] {
    const std::string closing = "\n]\n";
    const LockedFile file(path.starts_with('/') ? path : folder_ + path);
    if (file.size() == 0) return file.writeAt(0, "[\n" + element + closing);
    const off_t end = file.size() - static_cast<off_t>(closing.size());
    file.require(end, closing);
    file.writeAt(end, ",\n" + element + closing);
  });
}

}  // namespace ocelot::metrics
