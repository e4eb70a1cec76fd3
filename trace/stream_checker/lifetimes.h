#pragma once

#include <deque>
#include <map>

#include "trace/stream_checker/history.h"
#include "trace/stream_checker/stream_findings.h"

namespace ocelot::trace {

// Checks that each use of stream-ordered memory follows its allocation and precedes its free.
class Lifetimes {
 public:
  explicit Lifetimes(StreamFindings& findings) : findings_(findings) {}

  bool empty() const { return buffers_.empty(); }
  bool contains(Address address) { return bufferAt(address) != nullptr; }

  // These two take any work, and heed what allocates or frees.
  void submitted(const std::shared_ptr<const Work>& work, const Box& memory);
  void begins(const Work& work, Address address);
  // By work that has ended.
  void used(const Access& access, Address address);

  // The emulator's own allocations and releases.
  void allocated(Address begin, Address end);
  void released(Address address);

 private:
  struct User {
    Access access;
    Address address;
  };
  // A graph's memory has one for each launch. That of cudaMalloc has no `allocation`.
  struct Life {
    std::shared_ptr<const Work> allocation, free;
    bool freeHasBegun = false, usedEarly = false;
    std::vector<User> users;  // The last of each chain, until the free begins.
  };
  struct Buffer {
    Address end = 0;
    std::map<std::uint64_t, Life> lives;  // By the id of the allocation.
    bool hasLostLives = false, released = false;
  };

  Buffer* bufferAt(Address address);
  static Life* lifeOf(Buffer& buffer, const Work& work);
  void checkAgainstFree(const User& user, const Life& life);

  StreamFindings& findings_;
  std::map<Address, Buffer> buffers_;
  std::deque<Address> released_;
};

}  // namespace ocelot::trace
