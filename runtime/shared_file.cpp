#include "runtime/shared_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>

namespace ocelot::runtime {
namespace {

std::uint64_t inPages(std::uint64_t size) {
  return executive::alignUp(size, executive::kHostPageSize);
}

}  // namespace

SharedFile::SharedFile(Purpose purpose, std::uint64_t size)
    : descriptor_(memfd_create("ocelot", MFD_CLOEXEC)) {
  struct stat status{};
  if (descriptor_ < 0 || ftruncate(descriptor_, static_cast<off_t>(inPages(size))) != 0 ||
      fstat(descriptor_, &status) != 0) {
    const std::string reason = std::strerror(errno);
    close(descriptor_);
    fail(CUDA_ERROR_OPERATING_SYSTEM, "cannot make memory that processes can share: " + reason);
  }
  ticket_ = {purpose, getpid(), descriptor_, status.st_ino, size};
}

SharedFile::SharedFile(Purpose purpose, const Ticket& ticket, CUresult otherwise)
    : ticket_(ticket) {
  require(ticket.purpose == purpose, otherwise);
  const std::string path = fmt::format("/proc/{}/fd/{}", ticket.process, ticket.descriptor);
  struct stat status{};
  const bool isSame = stat(path.c_str(), &status) == 0 && status.st_ino == ticket.inode &&
                      static_cast<std::uint64_t>(status.st_size) == inPages(ticket.size);
  if (isSame) descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ >= 0) return;
  fail(otherwise, fmt::format("cannot open a handle of process {}: it has ended, has freed what "
                              "the handle names, or belongs to another user or container",
                              ticket.process));
}

SharedFile::~SharedFile() { close(descriptor_); }

executive::Mapping SharedFile::map() const {
  const std::uint64_t size = inPages(ticket_.size);
  void* const bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  require(bytes != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return {static_cast<std::byte*>(bytes), executive::Unmap{size}};
}

}  // namespace ocelot::runtime
