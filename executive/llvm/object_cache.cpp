#include "executive/llvm/object_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <filesystem>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "executive/llvm/backend_loader.h"
#include "support/diagnostics.h"
#include "support/files.h"

namespace ocelot::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".kernel";
constexpr std::size_t kHashLength = 32;

std::string hashOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// Goes through every field, so that none that is added later can be forgotten.
template <class T>
void describe(const T& value, std::string& bytes) {
  if constexpr (std::is_scalar_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::ranges::range<T>) {
    describe(value.size(), bytes);
    for (const auto& element : value) describe(element, bytes);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { describe(field, bytes); });
  }
}

}  // namespace

std::string fingerprintOf(const Plan& plan, Options::Effort effort) {
  static const auto& kIdentity = *new std::string(backendIdentity());
  std::string bytes = kIdentity;
  describe(effort, bytes);
  describe(plan, bytes);
  return hashOf(bytes);
}

ObjectCache::ObjectCache(std::string folder, std::uint64_t capacity)
    : folder_(std::move(folder)), capacity_(capacity) {}

// What is read there gets executed.
bool ObjectCache::isOurs() const {
  struct stat folder{};
  return stat(folder_.c_str(), &folder) == 0 && folder.st_uid == geteuid() &&
         (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string ObjectCache::pathOf(const std::string& fingerprint) const {
  return fmt::format("{}/{}{}", folder_, fingerprint, kSuffix);
}

std::optional<std::string> ObjectCache::find(const std::string& fingerprint) const {
  const std::string path = pathOf(fingerprint);
  if (!isOurs() || !isRegularFile(path)) return std::nullopt;
  try {
    const std::string content = readFile(path, capacity_);
    std::string object = content.substr(std::min(kHashLength, content.size()));
    if (!content.starts_with(hashOf(fingerprint + object))) return std::nullopt;
    utimes(path.c_str(), nullptr);
    return object;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void ObjectCache::store(const std::string& fingerprint, const std::string& object) const {
  std::error_code ignored;
  if (folder_.empty()) return;
  if (fs::create_directories(folder_, ignored))
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  if (!isOurs()) return;
  try {
    writeFile(pathOf(fingerprint), hashOf(fingerprint + object) + object);
    trim();
  } catch (const std::exception&) {
    // The kernel is compiled again next time.
  }
}

void ObjectCache::trim() const {
  struct File {
    fs::file_time_type used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::uint64_t total = 0;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    // The unfinished files of a process that was killed count too.
    if (entry.path().filename().string().find(kSuffix) == std::string::npos) continue;
    File file{entry.last_write_time(gone), entry.file_size(gone), entry.path()};
    if (gone) continue;
    total += file.size;
    files.push_back(std::move(file));
  }
  if (total <= capacity_) return;
  std::ranges::sort(files, {}, &File::used);
  for (auto file = files.begin(); total > capacity_ / 4 * 3; total -= file++->size)
    fs::remove(file->path, gone);
}

}  // namespace ocelot::jit
