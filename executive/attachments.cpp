#include "executive/attachments.h"

#include <atomic>
#include <map>
#include <tuple>
#include <vector>

#include "executive/module.h"
#include "ocelot/trace/generator.h"

namespace ocelot::executive {
namespace {

// A kernel that was prepared again for more events. Generators know instructions by their
// addresses, so it is kept for as long as the kernel is.
struct Variant {
  std::weak_ptr<const PreparedKernel> original;
  std::shared_ptr<Hooks> hooks;  // Filled anew for each launch.
  std::shared_ptr<const PreparedKernel> code;
};

struct Attachments {
  std::recursive_mutex mutex;
  std::map<std::uint64_t, Attachment> byNumber;
  std::uint64_t last = 0;
  // By the original, the events, and the attachments whose probes are in the code.
  std::map<std::tuple<const PreparedKernel*, Events, std::vector<std::uint64_t>>, Variant> variants;
};

std::atomic<bool> anyAttached = false;

Attachments& attachments() {
  static auto& all = *new Attachments;
  return all;
}

}  // namespace

void attach(Attachment attachment) {
  Attachments& all = attachments();
  const std::lock_guard lock(all.mutex);
  all.byNumber[++all.last] = std::move(attachment);
  anyAttached = true;
}

void detachAll() {
  const std::lock_guard lock(attachments().mutex);
  attachments().byNumber.clear();
  anyAttached = false;
}

bool hasAttachments() { return anyAttached; }

AttachedLaunch::AttachedLaunch(const Kernel& kernel, const Prepare& prepare)
    : code_(kernel.prepared.get()) {
  if (!anyAttached) return;
  Attachments& all = attachments();
  std::unique_lock lock(all.mutex);
  if (all.byNumber.empty()) return;
  Hooks hooks = *code_->hooks;
  std::vector<std::uint64_t> probing;
  for (const auto& [number, attachment] : all.byNumber) {
    if (attachment.beforeLaunch) attachment.beforeLaunch(kernel);
    if (overlap(attachment.generator->subscriptions(), Events::Functions))
      probing.push_back(number);
    hooks.add(attachment.generator);
  }
  hooks = *hooks.forKernel(kernel.name);

  std::erase_if(all.variants, [](const auto& entry) { return entry.second.original.expired(); });
  Variant& variant = all.variants[{code_, hooks.subscribed(), probing}];
  if (!variant.code) variant = {kernel.prepared, std::make_shared<Hooks>()};
  *variant.hooks = std::move(hooks);
  if (!variant.code) variant.code = prepare(variant.hooks);
  code_ = variant.code.get();
  lastAttachment_ = all.last;
  lock_ = std::move(lock);
}

AttachedLaunch::~AttachedLaunch() {
  if (!lock_) return;
  auto& attached = attachments().byNumber;
  std::erase_if(attached, [&](const auto& entry) {
    return entry.first <= lastAttachment_ && !entry.second.persistent;
  });
  anyAttached = !attached.empty();
}

}  // namespace ocelot::executive
