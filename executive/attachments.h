// Generators that a program attaches while it runs. They hear only of kernels.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "executive/hooks.h"
#include "executive/prepared_kernel.h"

namespace ocelot::executive {

struct Kernel;

struct Attachment {
  std::shared_ptr<Generator> generator;
  bool persistent = false;                          // Or else it is detached after one launch.
  std::function<void(const Kernel&)> beforeLaunch;  // May be empty.
};

// These two wait for a launch that has attachments.
void attach(Attachment attachment);
void detachAll();
bool hasAttachments();

// Lives while a device runs a launch. Launches that have attachments run one at a time.
class AttachedLaunch {
 public:
  using Prepare =
      std::function<std::shared_ptr<const PreparedKernel>(std::shared_ptr<const Hooks>)>;

  // `prepare` is called if the kernel is not yet ready for the events that are now wanted.
  AttachedLaunch(const Kernel& kernel, const Prepare& prepare);
  AttachedLaunch(const AttachedLaunch&) = delete;
  ~AttachedLaunch();

  // The kernel as it is to run, with its hooks.
  const PreparedKernel& code() const { return *code_; }

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  const PreparedKernel* code_;
  std::uint64_t lastAttachment_ = 0;
};

}  // namespace ocelot::executive
