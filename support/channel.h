// Lists of strings between two processes of one user, over a socket.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace ocelot {

using Message = std::vector<std::string>;  // Never empty.

class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  ~Channel();

  // Gives a descriptor, or throws Error.
  static int connectTo(const std::string& doorway);

  int descriptor() const { return descriptor_; }
  pid_t otherProcess() const;
  // If the other side is gone, the next receive() tells.
  void send(const Message& message) const;
  std::optional<Message> receive() const;
  bool hasInput() const;

 private:
  int descriptor_;
};

// Where other processes connect. It is no file, so nothing is left if its owner is killed.
class Doorway {
 public:
  Doorway();  // Throws Error.

  const std::string& name() const { return name_; }
  int descriptor() const { return socket_.descriptor(); }
  // The descriptor of a connection that is waiting. Those of other users are closed.
  std::optional<int> admit() const;

 private:
  Channel socket_;
  std::string name_;
};

}  // namespace ocelot
