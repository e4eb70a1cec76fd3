#include "support/channel.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "support/diagnostics.h"

namespace ocelot {
namespace {

using Length = std::uint32_t;

// An abstract name starts after a NUL.
constexpr std::size_t kNameOffset = offsetof(sockaddr_un, sun_path) + 1;

void appendLength(std::string& bytes, std::size_t size) {
  const auto length = static_cast<Length>(size);
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
}

bool receiveAll(int descriptor, void* into, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = read(descriptor, static_cast<char*>(into) + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

[[noreturn]] void failToUseSocket() {
  throw Error(fmt::format("cannot use a local socket: {}", std::strerror(errno)));
}

ucred ownerOfOtherSide(int descriptor) {
  ucred owner{.pid = 0, .uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof owner;
  getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &owner, &size);
  return owner;
}

}  // namespace

Channel::~Channel() { close(descriptor_); }

int Channel::connectTo(const std::string& doorway) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size =
      kNameOffset + doorway.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), size) == 0) {
    if (ownerOfOtherSide(descriptor).uid == geteuid()) return descriptor;
    errno = EACCES;
  }
  close(descriptor);
  failToUseSocket();
}

pid_t Channel::otherProcess() const { return ownerOfOtherSide(descriptor_).pid; }

void Channel::send(const Message& message) const {
  std::string bytes;
  appendLength(bytes, message.size());
  for (const std::string& field : message) {
    appendLength(bytes, field.size());
    bytes += field;
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

std::optional<Message> Channel::receive() const {
  Length length = 0;
  if (!receiveAll(descriptor_, &length, sizeof length) || length == 0) return std::nullopt;
  Message message(length);
  for (std::string& field : message) {
    if (!receiveAll(descriptor_, &length, sizeof length)) return std::nullopt;
    field.resize(length);
    if (!receiveAll(descriptor_, field.data(), length)) return std::nullopt;
  }
  return message;
}

bool Channel::hasInput() const {
  pollfd request{descriptor_, POLLIN, 0};
  return poll(&request, 1, 0) > 0;
}

// Linux picks a free name for a socket that is bound to none.
Doorway::Doorway() : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(descriptor(), generic, sizeof address.sun_family) != 0 ||
      listen(descriptor(), SOMAXCONN) != 0 || getsockname(descriptor(), generic, &size) != 0) {
    failToUseSocket();
  }
  name_.assign(address.sun_path + 1, size - kNameOffset);
}

std::optional<int> Doorway::admit() const {
  for (int caller; (caller = accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    if (ownerOfOtherSide(caller).uid == geteuid()) return caller;
    close(caller);
  }
  return std::nullopt;
}

}  // namespace ocelot
