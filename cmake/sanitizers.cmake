# Instruments Ocelot itself, for `scripts/test --sanitize`.
set(OCELOT_SANITIZE "" CACHE STRING "Build with sanitizers: address (with UBSan) or thread")

# The preloaded libraries must need nothing but libc.
set(linked "$<FILTER:$<TARGET_PROPERTY:NAME>,EXCLUDE,preload|elf_file>")
if(OCELOT_SANITIZE STREQUAL address)
  # With the checks for null, GCC cannot compare functions' addresses in constant expressions.
  # ASan still catches the use of a null pointer. vptr cannot see hidden classes across libraries.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute,vptr)
  set(instrumented ${linked})
elseif(OCELOT_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  # Not the handlers: what races there is the kernel, which may mean to.
  set(instrumented "$<FILTER:$<TARGET_PROPERTY:NAME>,INCLUDE,_(support|executive|trace|runtime|library)$>")
elseif(OCELOT_SANITIZE)
  message(FATAL_ERROR "OCELOT_SANITIZE must be address or thread, not ${OCELOT_SANITIZE}")
else()
  return()
endif()

# Higher levels take far longer to instrument. Handlers need the sibling calls.
target_compile_options(ocelot_options INTERFACE
  "$<$<BOOL:${instrumented}>:${sanitizers};-O1;-g1;-foptimize-sibling-calls>")
target_link_options(ocelot_options INTERFACE "$<$<BOOL:${linked}>:${sanitizers}>")
