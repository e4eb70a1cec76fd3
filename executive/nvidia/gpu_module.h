#pragma once

#include "executive/module.h"
#include "executive/nvidia/mirror.h"

namespace ocelot::nvidia {

// A kernel, with all the functions that it names.
struct ReachedCode {
  std::vector<ptx::Body> bodies;
  bool usesHeap = false, usesTextures = false;
};

// Throws Error if they need what only Ocelot's runtime has.
ReachedCode codeReachedBy(const executive::Kernel& kernel);

// A module's PTX, as the driver has compiled it.
class GpuModule {
 public:
  // Throws Error, with the driver's log.
  GpuModule(const executive::Module& module, executive::DeviceMemory& memory, Address handleTable);
  ~GpuModule();
  GpuModule(const GpuModule&) = delete;
  GpuModule& operator=(const GpuModule&) = delete;

  CUfunction function(const std::string& name) const;
  // The host may have read a function's pointer from a table, and passed it on. Throws Error for
  // one that no table has, since the GPU would jump to nowhere.
  std::vector<std::byte> withFunctionsOfGpu(std::vector<std::byte> parameters) const;
  // The driver has put the variables where it likes.
  void uploadVariables();
  void downloadVariables();

 private:
  void load(const ptx::Program& program, Address handleTable);
  void learnPointers(const ptx::Variable& table, const std::byte* ours, Address onGpu);

  const Driver& driver_ = Driver::get();
  CUmodule handle_ = nullptr;
  std::vector<std::pair<Replica, std::byte*>> variables_;
  std::map<Address, Address> pointersOnGpu_;
};

}  // namespace ocelot::nvidia
