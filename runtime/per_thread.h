#pragma once

#include <pthread.h>

namespace ocelot::runtime {

// The calling thread's T. Unlike a thread_local, it is still there when the destructors of the
// application's static and thread-local objects call CUDA.
template <class T>
T& perThread() {
  static thread_local T* value = nullptr;
  if (value == nullptr) {
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      pthread_key_create(&created, [](void* dead) {
        value = nullptr;
        delete static_cast<T*>(dead);
      });
      return created;
    }();
    value = new T;
    pthread_setspecific(key, value);
  }
  return *value;
}

}  // namespace ocelot::runtime
