// Device memory stays in the host's, where the runtime copies and checkpoints read it. The GPU
// gets a copy at the same addresses, so pointers that are stored in it hold on both.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "executive/memory/device_memory.h"
#include "executive/nvidia/driver.h"

namespace ocelot::nvidia {

// Bytes that the host and the GPU both have. Each side gets only what the other has changed, so
// nothing is lost that another stream writes while a kernel runs.
class Replica {
 public:
  Replica(Address onGpu, std::uint64_t size) : onGpu_(onGpu), size_(size) {}

  std::uint64_t size() const { return size_; }
  void upload(const std::byte* host);
  void download(std::byte* host);

 private:
  Address onGpu_;
  std::uint64_t size_;
  std::vector<std::byte> common_;  // What the GPU has. Empty before the first upload.
};

class Mirror {
 public:
  // Takes the addresses of device memory over. There can be one for a process. Throws Error.
  explicit Mirror(executive::DeviceMemory& memory);

  // These bracket a launch, and throw Error. Memory must stay pinned in between.
  void upload();
  void download();
  // After either, whatever happened.
  void releaseHostMemory();

 private:
  struct Held {
    Replica replica;
    std::byte* bytes;
  };

  // Registered memory of a checkpoint. Its bytes are not at its address, which was another
  // process's, so they go there for the launch.
  struct Displaced {
    Address address;
    std::span<std::byte> bytes;
  };

  void back(const std::set<Address>& wanted);
  void shareHostMemory(Address begin, Address end);
  void moveDisplacedIn();

  const Driver& driver_;
  executive::DeviceMemory& memory_;
  std::set<Address> granules_;
  std::map<Address, Held> held_;
  std::vector<Address> registered_;
  std::vector<Displaced> displaced_;
  std::vector<executive::Mapping> borrowedPages_;
};

}  // namespace ocelot::nvidia
