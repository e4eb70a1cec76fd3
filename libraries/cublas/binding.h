// Defines the C functions. A routine is written once, and its arguments convert from those of all
// its types and integer widths. The parameters are taken from NVIDIA's declarations, so the macros
// need only their number, which the compiler checks:
//
//   OCELOT_V2(axpy, 7, Saxpy, Daxpy)   cublasSaxpy_v2, cublasSaxpy_v2_64, and so on
//   OCELOT_V2_ALONE(...)               cublasNAME_v2
//   OCELOT_BOTH_WIDTHS(...)            cublasNAME and cublasNAME_64
//   OCELOT_PLAIN(...)                  cublasNAME
//   OCELOT_LEGACY(...)                 cublasNAME of cublas.h
//   OCELOT_BLAS(...)                   OCELOT_V2, and the legacy form that has no handle
//   OCELOT_XT(...)                     cublasXtNAME
#pragma once

#include <boost/preprocessor/arithmetic/dec.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <tuple>

#include "libraries/cublas/handle.h"

namespace ocelot::libraries::blas {

template <class Function>
struct Signature;
template <class R, class... P>
struct Signature<R(P...)> {
  using Result = R;
  using Parameters = std::tuple<P...>;
  using Narrow = R(std::conditional_t<std::is_same_v<P, std::int64_t>, int, P>...);
};

template <class... P>
[[gnu::noinline]] cublasStatus_t call(const char* name, void (*routine)(Handle&, P...),
                                      const void* handle, std::type_identity_t<P>... arguments) {
  return cublasStatus_t(enter(name, [&] { routine(Handle::of(handle), arguments...); }));
}

// For the routines that have no handle.
template <class... P>
[[gnu::noinline]] cublasStatus_t call(const char* name, void (*routine)(P...),
                                      std::type_identity_t<P>... arguments) {
  return cublasStatus_t(enter(name, [&] { routine(arguments...); }));
}

// The legacy API says 'T' for CUBLAS_OP_T. Any other letter becomes a value that the checks refuse.
struct Letter {
  char letter;

  int among(std::string_view letters) const {
    return static_cast<int>(
        std::min(letters.find(static_cast<char>(letter & ~0x20)), letters.size()));
  }
  operator cublasOperation_t() const { return cublasOperation_t(among("NTC")); }
  operator cublasFillMode_t() const { return cublasFillMode_t(among("LU")); }
  operator cublasDiagType_t() const { return cublasDiagType_t(among("NU")); }
  operator cublasSideMode_t() const { return cublasSideMode_t(among("LR")); }
};

template <class T>
auto fromLegacy(T& argument) {
  if constexpr (std::is_same_v<T, char>) {
    return Letter{argument};
  } else if constexpr (std::is_integral_v<T> || std::is_pointer_v<T>) {
    return argument;
  } else {
    return &argument;
  }
}

// There, scalars are passed and returned by value.
template <class Result, class Routine, class... Arguments>
Result callLegacy(const char* name, Routine routine, Arguments... arguments) {
  if constexpr (std::is_void_v<Result>) {
    noteLegacyStatus(call(name, routine, &legacyHandle(), fromLegacy(arguments)...));
  } else {
    Result result{};
    callLegacy<void>(name, routine, arguments..., &result);
    return result;
  }
}

template <class T>
auto fromXt(T argument) {
  if constexpr (std::is_pointer_v<T>) {
    return locate(argument);
  } else {
    return argument;
  }
}

// cuBLAS-XT returns when the work is done.
template <class Routine, class... Arguments>
cublasStatus_t callXt(const char* name, Routine routine, const void* handle,
                      Arguments... arguments) {
  return cublasStatus_t(enter(name, [&] {
    routine(Handle::of(handle), fromXt(arguments)...);
    requireCuda(cudaStreamSynchronize(nullptr));
  }));
}

}  // namespace ocelot::libraries::blas

#define OCELOT_PARAMETER(_, i, type) std::tuple_element_t<i, Signature<type>::Parameters> a##i
#define OCELOT_ARGUMENT(_, i, unused) a##i
#define OCELOT_DEFINE_AS(type, symbol, label, caller, routine, arity)                       \
  OCELOT_API Signature<type>::Result symbol(BOOST_PP_ENUM(arity, OCELOT_PARAMETER, type)) { \
    return caller(label, routine, BOOST_PP_ENUM(arity, OCELOT_ARGUMENT, ));                 \
  }
#define OCELOT_DEFINE(symbol, ...) OCELOT_DEFINE_AS(decltype(::symbol), symbol, __VA_ARGS__)

// OCELOT_BOTH_WIDTHS, for a name that the header overloads.
#define OCELOT_OVERLOADED(routine, arity, name)                                                    \
  OCELOT_DEFINE_AS(Signature<decltype(::cublas##name##_64)>::Narrow, cublas##name, "cublas" #name, \
                   call, routine, arity)                                                           \
  OCELOT_PLAIN(routine, arity, name##_64)

#define OCELOT_DEFINE_PLAIN(name, routine, arity) \
  OCELOT_DEFINE(cublas##name, "cublas" #name, call, routine, arity)
#define OCELOT_DEFINE_BOTH_WIDTHS(name, routine, arity) \
  OCELOT_DEFINE_PLAIN(name, routine, arity) OCELOT_DEFINE_PLAIN(name##_64, routine, arity)
#define OCELOT_DEFINE_V2_ALONE(name, routine, arity) \
  OCELOT_DEFINE(cublas##name##_v2, "cublas" #name, call, routine, arity)
#define OCELOT_DEFINE_V2(name, routine, arity) \
  OCELOT_DEFINE_V2_ALONE(name, routine, arity) \
  OCELOT_DEFINE(cublas##name##_v2_64, "cublas" #name "_64", call, routine, arity)
#define OCELOT_DEFINE_LEGACY(name, routine, arity) \
  OCELOT_DEFINE(cublas##name, "cublas" #name,      \
                callLegacy<Signature<decltype(::cublas##name)>::Result>, routine, arity)
#define OCELOT_DEFINE_XT(name, routine, arity) \
  OCELOT_DEFINE(cublasXt##name, "cublasXt" #name, callXt, routine, arity)
#define OCELOT_DEFINE_BLAS(name, routine, arity) \
  OCELOT_DEFINE_V2(name, routine, arity) OCELOT_DEFINE_LEGACY(name, routine, BOOST_PP_DEC(arity))

#define OCELOT_UNPACK(...) __VA_ARGS__
#define OCELOT_APPLY(...) OCELOT_APPLY_UNPACKED(__VA_ARGS__)
#define OCELOT_APPLY_UNPACKED(name, define, routine, arity) define(name, routine, arity)
#define OCELOT_DEFINE_ONE(_, how, name) OCELOT_APPLY(name, OCELOT_UNPACK how)
#define OCELOT_DEFINE_EACH(define, routine, arity, ...)              \
  BOOST_PP_SEQ_FOR_EACH(OCELOT_DEFINE_ONE, (define, routine, arity), \
                        BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))       \
  static_assert(true)

#define OCELOT_PLAIN(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_PLAIN, __VA_ARGS__)
#define OCELOT_BOTH_WIDTHS(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_BOTH_WIDTHS, __VA_ARGS__)
#define OCELOT_V2_ALONE(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_V2_ALONE, __VA_ARGS__)
#define OCELOT_V2(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_V2, __VA_ARGS__)
#define OCELOT_BLAS(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_BLAS, __VA_ARGS__)
#define OCELOT_XT(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_XT, __VA_ARGS__)
#define OCELOT_LEGACY(...) OCELOT_DEFINE_EACH(OCELOT_DEFINE_LEGACY, __VA_ARGS__)
