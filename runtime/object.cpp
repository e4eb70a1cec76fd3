#include "runtime/object.h"

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace ocelot::runtime {
namespace {

// Handles look like pointers, into a range where no program has its code.
constexpr Address kFirstHandle = 0x4000'0000'0000;
constexpr Address kHandleSpacing = 16;

struct Entry {
  std::weak_ptr<Object> object;
  std::shared_ptr<Object> keptAlive;
  const Object* owner = nullptr;
};

struct Table {
  std::mutex mutex;
  std::unordered_map<const void*, Entry> entries;
};

Table& table() {
  static Table& instance = *new Table;
  return instance;
}

std::atomic<std::uint64_t> lastId = 0;

}  // namespace

Object::Object() : id_(++lastId) {}
Object::~Object() { retire(); }

void* Object::rawHandle() const { return pointerTo(kFirstHandle + id_ * kHandleSpacing); }

void Object::list() {
  const std::lock_guard lock(table().mutex);
  table().entries[rawHandle()].object = weak_from_this();
}

void Object::publish(const Object* owner) {
  const std::lock_guard lock(table().mutex);
  table().entries[rawHandle()] = {weak_from_this(), shared_from_this(), owner};
}

void Object::retire() {
  const std::lock_guard lock(table().mutex);
  table().entries.erase(rawHandle());
}

void Object::retireOwned() const {
  std::vector<std::shared_ptr<Object>> retired;  // Their destructors run after the lock is gone.
  const std::lock_guard lock(table().mutex);
  std::erase_if(table().entries, [&](const auto& item) {
    const bool owned = item.second.owner == this;
    if (owned) retired.push_back(item.second.keptAlive);
    return owned;
  });
}

std::shared_ptr<Object> Object::find(const void* handle) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().entries.find(handle);
  return found != table().entries.end() ? found->second.object.lock() : nullptr;
}

}  // namespace ocelot::runtime
