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

void appendRecord(Bytes& file, const Checkpoint& checkpoint) {
  const Bytes record = encode(checkpoint);
  if (record.size() > kMostRecordBytes) throw Error("a launch's record exceeds 256 MB");
  appendBlock(file, record, hashOf(record));
}

Bytes headerBytes(const Header& header) {
  Bytes bytes;
  appendHeader(bytes, header);
  return bytes;
}

}  // namespace

Bytes launchFile(const Checkpoint& checkpoint, const Hash& store,
                 std::span<const std::byte> blocks) {
  Bytes file = headerBytes({FileKind::Launch, store, kHeaderBytes + blocks.size()});
  file.insert(file.end(), blocks.begin(), blocks.end());
  appendRecord(file, checkpoint);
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
    content_.write(0, headerBytes({FileKind::Content, id_}));
    end_ = kHeaderBytes;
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
  const std::lock_guard lock(launchMutex_);
  return saved_++ < kLaunchesWithOwnFile ? publish(launchFile(checkpoint, id_, {}))
                                         : addToSeries(checkpoint);
}

std::string CheckpointFolder::addToSeries(const Checkpoint& checkpoint) {
  const bool begins = series_.launches % kMostSeriesLaunches == 0;
  const Position record = begins ? kHeaderBytes : series_.end;
  const Bytes header = headerBytes({FileKind::Series, id_, record});
  Bytes bytes = begins ? header : Bytes{};
  appendRecord(bytes, checkpoint);
  if (begins) {
    const std::string path = publish(bytes);
    series_ = {path, File::openToWrite(path), bytes.size()};
  } else {
    series_.file.write(record, bytes);
    series_.file.write(0, header);  // Only now does the launch count.
    series_.end += bytes.size();
    ++nextNumber_;
  }
  return fmt::format("{}#{}", series_.path, series_.launches++);
}

std::string CheckpointFolder::publish(std::span<const std::byte> bytes) {
  const std::string temporary = fmt::format("{}.partial-{:016x}", folder_, id_[0]);
  File file = File::create(temporary);
  try {
    file.write(0, bytes);
    file.close();
    return takeNumber(temporary);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

// Other processes, or earlier runs, may have numbers in the same folder.
std::string CheckpointFolder::takeNumber(const std::string& temporary) {
  while (true) {
    std::string path = fmt::format("{}{}{}", stem_, nextNumber_++, suffix_);
    const int error = moveUnlessTaken(temporary, path);
    if (error == 0) return path;
    if (error != EEXIST) throw Error(std::strerror(error));
  }
}

}  // namespace ocelot::checkpoint
