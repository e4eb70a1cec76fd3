// Macros that define one entry point by another. `count` is the number of parameters; their types
// come from the toolkit's declaration.
#pragma once

#include <bit>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/enum_trailing_params.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

#include "runtime/call.h"

namespace ocelot::runtime {

template <class Function>
struct Signature;
template <class R, class... Parameters>
struct Signature<R(Parameters...)> {
  using Result = R;
  template <std::size_t I>
  using Parameter = std::tuple_element_t<I, std::tuple<Parameters...>>;
};

// The two APIs have enumerations and structures with different names and the same bits.
template <class To, class From>
To asTwin(From value) {
  if constexpr (std::is_pointer_v<To> && std::is_pointer_v<From>) {
    using Target = std::remove_pointer_t<To>;
    using Origin = std::remove_pointer_t<From>;
    if constexpr (requires { sizeof(Target) + sizeof(Origin); }) {
      static_assert(sizeof(Target) == sizeof(Origin));
    }
  }
  return std::bit_cast<To>(value);
}

template <class Result, class... Parameters, class... Arguments>
int callTwin(Result (*function)(Parameters...), Arguments... arguments) {
  return function(asTwin<Parameters>(arguments)...);
}

// For the body of an entry point that goes on after another has succeeded.
template <class Function, class... Arguments>
void check(Function* function, Arguments... arguments) {
  if (const int status = callTwin(function, arguments...)) throw ApiError(status);
}

template <class Function, class... Arguments>
cudaError_t forwardAs(cudaError_t, const char* name, Function* target, Arguments... arguments) {
  return runtimeCall(name, [&] { return callTwin(target, arguments...); });
}

template <class Function, class... Arguments>
CUresult forwardAs(CUresult, const char* name, Function* target, Arguments... arguments) {
  return driverCall(name, [&] { return callTwin(target, arguments...); });
}

class PerThreadStreamScope {
 public:
  PerThreadStreamScope() : outer_(std::exchange(thisCall().perThreadStream, true)) {}
  PerThreadStreamScope(const PerThreadStreamScope&) = delete;
  ~PerThreadStreamScope() { thisCall().perThreadStream = outer_; }

 private:
  bool outer_;
};

}  // namespace ocelot::runtime

#define OCELOT_RESULT(function) ocelot::runtime::Signature<decltype(function)>::Result
#define OCELOT_PARAMETER(z, i, function) \
  ocelot::runtime::Signature<decltype(function)>::Parameter<i> argument##i

// `name` does what `target` does.
#define OCELOT_FORWARD(name, target, count)                                                   \
  OCELOT_API OCELOT_RESULT(name) name(BOOST_PP_ENUM(count, OCELOT_PARAMETER, name)) {         \
    return ocelot::runtime::forwardAs(OCELOT_RESULT(name){}, #name,                           \
                                      target BOOST_PP_ENUM_TRAILING_PARAMS(count, argument)); \
  }

// `name` with the suffix does what `name` does, but its null stream is the thread's own.
#define OCELOT_PER_THREAD(name, suffix, count)                                                \
  OCELOT_API OCELOT_RESULT(name) name##suffix(BOOST_PP_ENUM(count, OCELOT_PARAMETER, name)) { \
    const ocelot::runtime::PerThreadStreamScope scope;                                        \
    return name(BOOST_PP_ENUM_PARAMS(count, argument));                                       \
  }
