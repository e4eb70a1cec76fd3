#include "trace/checkpoint/checkpoint_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/diagnostics.h"
#include "support/files.h"
#include "trace/checkpoint/encoding.h"

namespace ocelot::checkpoint {
namespace {

Hash randomId() {
  Hash id{};
  if (getentropy(id.data(), sizeof id) != 0) throw Error(std::strerror(errno));
  return id;
}

// Gives 0 or an errno. Not every file system has the first way, and not every one the second.
int moveUnlessTaken(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  if (link(from.c_str(), to.c_str()) == 0) return unlink(from.c_str()) == 0 ? 0 : errno;
  if (access(to.c_str(), F_OK) == 0) return EEXIST;
  return std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

}  // namespace

std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

Bytes launchFile(const Checkpoint& checkpoint, const Hash& store,
                 std::span<const std::byte> blocks) {
  const Bytes record = encode(checkpoint);
  if (record.size() > kMostRecordBytes) throw Error("a launch's record exceeds 256 MB");
  Bytes file;
  appendHeader(file, {FileKind::Launch, store, kHeaderBytes + blocks.size()});
  file.insert(file.end(), blocks.begin(), blocks.end());
  appendBlock(file, record, hashOf(record));
  return file;
}

CheckpointFolder::CheckpointFolder(std::string stem, std::string suffix)
    : stem_(std::move(stem)),
      suffix_(std::move(suffix)),
      folder_(folderOf(stem_)),
      id_(randomId()) {
  createFolders(folder_);
}

Position CheckpointFolder::store(std::span<const std::byte> content) {
  if (isZero(content)) return kZeros;
  const Hash hash = hashOf(content);
  std::unique_lock lock(contentMutex_);
  if (const auto known = positions_.find(hash); known != positions_.end()) return known->second;
  lock.unlock();
  Bytes block;
  appendBlock(block, content, hash);
  lock.lock();
  if (const auto known = positions_.find(hash); known != positions_.end()) return known->second;
  if (end_ == 0) {
    content_ = File::create(folder_ + contentFileName(id_));
    Bytes header;
    appendHeader(header, {FileKind::Content, id_});
    content_.write(0, header);
    end_ = header.size();
  }
  content_.write(end_, block);
  return positions_[hash] = std::exchange(end_, end_ + block.size());
}

Blob CheckpointFolder::storeBlob(std::span<const std::byte> content) {
  Blob blob{content.size()};
  for (std::size_t at = 0; at < content.size(); at += kBlobBlockBytes) {
    blob.blocks.push_back(
        store(content.subspan(at, std::min(kBlobBlockBytes, content.size() - at))));
  }
  return blob;
}

std::string CheckpointFolder::save(const Checkpoint& checkpoint) {
  const Bytes bytes = launchFile(checkpoint, id_, {});
  const std::string temporary = fmt::format("{}.partial-{:016x}", folder_, id_[0]);
  const std::lock_guard lock(launchMutex_);
  File file = File::create(temporary);
  try {
    file.write(0, bytes);
    file.close();
    return publish(temporary);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

// Other processes, or earlier runs, may have numbers in the same folder.
std::string CheckpointFolder::publish(const std::string& temporary) {
  while (true) {
    std::string path = fmt::format("{}{}{}", stem_, nextNumber_++, suffix_);
    const int error = moveUnlessTaken(temporary, path);
    if (error == 0) return path;
    if (error != EEXIST) throw Error(std::strerror(error));
  }
}

}  // namespace ocelot::checkpoint
