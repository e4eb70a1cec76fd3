/* Lets an allocator that hands out pieces of one large allocation show them to Ocelot's memory
 * checker. For C and C++, with nothing to link: without Ocelot the calls do nothing. */
#ifndef OCELOT_POOL_H
#define OCELOT_POOL_H

#include <dlfcn.h>
#include <stddef.h>

enum OcelotPoolAction {
  OCELOT_POOL_CREATE,
  OCELOT_POOL_DESTROY,
  OCELOT_POOL_ALLOCATE,
  OCELOT_POOL_FREE
};

/* Ocelot is looked for once. It is loaded by then, since the pool has come from CUDA. */
static inline void ocelotPoolTell(enum OcelotPoolAction action, const void* start, size_t bytes) {
  static int searched;
  static void* found;
  union {
    void* symbol;
    void (*call)(int, const void*, size_t);
  } mark;
  if (!__atomic_load_n(&searched, __ATOMIC_ACQUIRE)) {
    void* library = dlopen("libocelot.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library) __atomic_store_n(&found, dlsym(library, "ocelotMarkPool"), __ATOMIC_RELAXED);
    __atomic_store_n(&searched, 1, __ATOMIC_RELEASE);
  }
  mark.symbol = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (mark.symbol) mark.call(action, start, bytes);
}

/* From now on, kernels may use only the pieces of this range that are handed out. */
static inline void ocelotPoolCreate(const void* pool, size_t bytes) {
  ocelotPoolTell(OCELOT_POOL_CREATE, pool, bytes);
}

/* The range is ordinary memory again. Freeing its allocation does the same. */
static inline void ocelotPoolDestroy(const void* pool) {
  ocelotPoolTell(OCELOT_POOL_DESTROY, pool, 0);
}

static inline void ocelotPoolAllocate(const void* piece, size_t bytes) {
  ocelotPoolTell(OCELOT_POOL_ALLOCATE, piece, bytes);
}

/* Work that has already been submitted may still use the piece. */
static inline void ocelotPoolFree(const void* piece) { ocelotPoolTell(OCELOT_POOL_FREE, piece, 0); }

#endif
