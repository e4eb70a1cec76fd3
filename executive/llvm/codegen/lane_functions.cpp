// Compiled to LLVM bitcode, from which the code generator copies each meaning. So compiled code and
// the interpreter's handlers come from the same source.
#include <bit>
#include <type_traits>

#include "executive/llvm/semantics.h"

namespace ocelot::jit {

// How a T travels: a predicate as itself, all else as the bits of a register.
template <class T>
using Raw = std::conditional_t<std::is_same_v<T, bool>, bool,
                               std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

template <class To, class From>
To reinterpreted(From value) {
  if constexpr (std::is_floating_point_v<To> || std::is_floating_point_v<From>) {
    return std::bit_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <auto Function>
struct OnBits;

template <class Result, class... Sources, Result (*Function)(Sources...)>
struct OnBits<Function> {
  [[gnu::flatten]] static Raw<Result> call(Raw<Sources>... sources) {
    return reinterpreted<Raw<Result>>(Function(reinterpreted<Sources>(sources)...));
  }
};

extern "C" {
void* ocelot_meanings[] = {
#define ARITHMETIC(...) reinterpret_cast<void*>(OnBits<__VA_ARGS__>::call),
#define MEANING(rule, ...) ARITHMETIC(__VA_ARGS__)
#include "executive/llvm/meanings.def"
};
}

}  // namespace ocelot::jit
