// General products of matrices, in all their forms.
#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"
#include "libraries/cublas/open_blas.h"
#include "libraries/cublas/product.h"

namespace ocelot::libraries::blas {
namespace {

using Op = cublasOperation_t;
using Compute = cublasComputeType_t;

bool hasAlignedColumns(const Matrix& bytes) {
  return (reinterpret_cast<Address>(bytes.data.address) | bytes.ld) % 4 == 0;
}

// C = alpha op(A) op(B) + beta C
class Product {
 public:
  Product(Op opA, Op opB, Index m, Index n, Index k, Data a, Index lda, Data b, Index ldb, Data c,
          Index ldc, Index batch)
      : opA_(opA),
        opB_(opB),
        k_(k),
        batch_(batch),
        a_(operated("A", a, opA, m, k, lda)),
        b_(operated("B", b, opB, k, n, ldb)),
        c_{"C", c, m, n, ldc} {
    checkAll(opA, opB);
    checkSize("m", m);
    checkSize("n", n);
    checkSize("k", k);
    checkAll(a_, b_, c_);
    checkSize("batchCount", batch);
  }

  void submit(const Handle& handle, Compute compute, const void* alphaAt, const void* betaAt) {
    const Type factors = a_.data.type;
    const std::optional<Type> scale = scaleTypeOf(compute, factors, b_.data.type, c_.data.type);
    requireTypes(scale.has_value());
    if (c_.rows == 0 || c_.columns == 0) return;
    if (*scale == CUDA_R_32I && !(hasAlignedColumns(a_) && hasAlignedColumns(b_))) {
      failUnsupported("a product of bytes whose columns are not aligned to 4 bytes");
    }
    constexpr int kModeWithoutFlags = CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH - 1;
    const bool prefersTf32 = (handle.mathMode & kModeWithoutFlags) == CUBLAS_TF32_TENSOR_OP_MATH &&
                             compute == CUBLAS_COMPUTE_32F;
    a_.readAsTf32 = b_.readAsTf32 =
        usesTf32(prefersTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : compute, factors);
    const Scalar alpha = handle.scalar("alpha", {alphaAt, *scale}),
                 beta = handle.scalar("beta", {betaAt, *scale});
    handle.submit(computedAs(*scale), batch_, [=, product = *this](Operands& on) {
      product.run(on, on.value(alpha), on.value(beta));
    });
  }

 private:
  void run(Operands& on, Number alpha, Number beta) const {
    if (alpha == 0.0 || k_ == 0) {
      on.scaled(c_, beta);
      return;
    }
    const Held a = on.read(a_), b = on.read(b_), c = on.result(c_, beta);
    compute(on.type(), OCELOT_SDCZ(gemm), opA_, opB_, c_.rows, c_.columns, k_, alpha, a, a.ld, b,
            b.ld, beta, c, c.ld);
  }

  Op opA_, opB_;
  Index k_, batch_;
  Matrix a_, b_, c_;
};

// That of the forms that name none.
Compute computeFor(Data alpha) {
  if (alpha.type == CUDA_R_16F) return CUBLAS_COMPUTE_16F;
  return realOf(alpha.type) == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

void batched(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, Data alpha, Data a,
             Index lda, Data b, Index ldb, Data beta, Data c, Index ldc, Index batch) {
  Product(opA, opB, m, n, k, a, lda, b, ldb, c, ldc, batch)
      .submit(handle, computeFor(alpha), alpha.address, beta.address);
}

void gemm(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, Data alpha, Data a, Index lda,
          Data b, Index ldb, Data beta, Data c, Index ldc) {
  batched(handle, opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, 1);
}

void strided(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, Data alpha, Data a,
             Index lda, Index strideA, Data b, Index ldb, Index strideB, Data beta, Data c,
             Index ldc, Index strideC, Index batch) {
  batched(handle, opA, opB, m, n, k, alpha, a.strided(strideA), lda, b.strided(strideB), ldb, beta,
          c.strided(strideC), ldc, batch);
}

void mixed(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, Data alpha, const void* a,
           Type aType, Index lda, const void* b, Type bType, Index ldb, Data beta, void* c,
           Type cType, Index ldc) {
  requireTypes(isComplex(alpha.type) == isComplex(cType));
  gemm(handle, opA, opB, m, n, k, alpha, {a, aType}, lda, {b, bType}, ldb, beta, {c, cType}, ldc);
}

void batchedEx(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, const void* alpha,
               const void* const* a, Type aType, Index lda, const void* const* b, Type bType,
               Index ldb, const void* beta, void* const* c, Type cType, Index ldc, Index batch,
               Compute compute, cublasGemmAlgo_t) {
  Product(opA, opB, m, n, k, {a, aType}, lda, {b, bType}, ldb,
          {static_cast<const void* const*>(c), cType}, ldc, batch)
      .submit(handle, compute, alpha, beta);
}

void stridedEx(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, const void* alpha,
               const void* a, Type aType, Index lda, Index strideA, const void* b, Type bType,
               Index ldb, Index strideB, const void* beta, void* c, Type cType, Index ldc,
               Index strideC, Index batch, Compute compute, cublasGemmAlgo_t) {
  Product(opA, opB, m, n, k, Data(a, aType).strided(strideA), lda, Data(b, bType).strided(strideB),
          ldb, Data(c, cType).strided(strideC), ldc, batch)
      .submit(handle, compute, alpha, beta);
}

void gemmEx(Handle& handle, Op opA, Op opB, Index m, Index n, Index k, const void* alpha,
            const void* a, Type aType, Index lda, const void* b, Type bType, Index ldb,
            const void* beta, void* c, Type cType, Index ldc, Compute compute,
            cublasGemmAlgo_t algorithm) {
  stridedEx(handle, opA, opB, m, n, k, alpha, a, aType, lda, 0, b, bType, ldb, 0, beta, c, cType,
            ldc, 0, 1, compute, algorithm);
}

// The sizes are arrays on the host, of either width, with an entry for each group.
void groupedEx(Handle& handle, const Op* opA, const Op* opB, Data m, Data n, Data k,
               const void* alpha, const void* const* a, Type aType, Data lda, const void* const* b,
               Type bType, Data ldb, const void* beta, void* const* c, Type cType, Data ldc,
               Index groups, Data sizes, Compute compute) {
  checkSize("group_count", groups);
  const std::optional<Type> scale = scaleTypeOf(compute, aType, bType, cType);
  requireTypes(isOneOf(scale, {{CUDA_R_32F}, {CUDA_R_64F}}));
  if (handle.pointerMode != CUBLAS_POINTER_MODE_HOST) failUnsupported("the device's pointer mode");
  if (groups == 0) return;
  for (const void* array :
       std::initializer_list<const void*>{opA, opB, m.address, n.address, k.address, lda.address,
                                          ldb.address, ldc.address, sizes.address}) {
    checkNotNull("an array of sizes or operations", array);
  }
  std::vector<Product> products;
  for (Index group = 0, first = 0; group < groups; ++group) {
    const auto of = [&](Data array) {
      return static_cast<Index>(loadNumber(array.advanced(group).address, array.type).real());
    };
    products.emplace_back(opA[group], opB[group], of(m), of(n), of(k), Data(a + first, aType),
                          of(lda), Data(b + first, bType), of(ldb),
                          Data(static_cast<const void* const*>(c + first), cType), of(ldc),
                          of(sizes));
    first += of(sizes);
  }
  for (Index group = 0; group < groups; ++group) {
    products[group].submit(handle, compute, Data(alpha, *scale).advanced(group).address,
                           Data(beta, *scale).advanced(group).address);
  }
}

void grouped(Handle& handle, const Op* opA, const Op* opB, Data m, Data n, Data k, Data alpha,
             Data a, Data lda, Data b, Data ldb, Data beta, Data c, Data ldc, Index groups,
             Data sizes) {
  const auto pointers = [](Data array) { return static_cast<void**>(array.address); };
  groupedEx(handle, opA, opB, m, n, k, alpha.address, pointers(a), a.type, lda, pointers(b), b.type,
            ldb, beta.address, pointers(c), c.type, ldc, groups, sizes, computeFor(alpha));
}

}  // namespace

std::optional<Type> scaleTypeOf(cublasComputeType_t compute, Type a, Type b, Type c) {
  const auto typeIf = [&](Type scale, bool fits) {
    return fits && a == b ? std::optional(scale) : std::nullopt;
  };
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return typeIf(CUDA_R_16F, a == CUDA_R_16F && c == a);
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return typeIf(CUDA_R_32I, a == CUDA_R_8I && c == CUDA_R_32I);
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
      return typeIf(c, realOf(a) == CUDA_R_64F && c == a);
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
      if (c == CUDA_C_32F) return typeIf(c, isOneOf(a, {CUDA_C_32F, CUDA_C_8I}));
      if (c == CUDA_R_32F)
        return typeIf(c, isOneOf(a, {CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I}));
      return typeIf(CUDA_R_32F, c == a && isOneOf(a, {CUDA_R_16F, CUDA_R_16BF}));
  }
  return std::nullopt;
}

bool usesTf32(cublasComputeType_t compute, Type factors) {
  return realOf(factors) == CUDA_R_32F &&
         isOneOf(compute, {CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32F_FAST_16F,
                           CUBLAS_COMPUTE_32F_FAST_16BF});
}

OCELOT_BLAS(gemm, 14, Sgemm, Dgemm, Cgemm, Zgemm);
OCELOT_XT(gemm, 14, Sgemm, Dgemm, Cgemm, Zgemm);
OCELOT_BOTH_WIDTHS(gemm, 14, Hgemm, Cgemm3m, Zgemm3m);
OCELOT_BOTH_WIDTHS(batched, 15, SgemmBatched, DgemmBatched, CgemmBatched, ZgemmBatched,
                   HgemmBatched, Cgemm3mBatched);
OCELOT_BOTH_WIDTHS(strided, 18, SgemmStridedBatched, DgemmStridedBatched, CgemmStridedBatched,
                   ZgemmStridedBatched, HgemmStridedBatched, Cgemm3mStridedBatched);
OCELOT_BOTH_WIDTHS(mixed, 17, SgemmEx, CgemmEx, Cgemm3mEx);
OCELOT_OVERLOADED(gemmEx, 19, GemmEx);
OCELOT_OVERLOADED(batchedEx, 20, GemmBatchedEx);
OCELOT_OVERLOADED(stridedEx, 23, GemmStridedBatchedEx);
OCELOT_BOTH_WIDTHS(grouped, 16, SgemmGroupedBatched, DgemmGroupedBatched);
OCELOT_BOTH_WIDTHS(groupedEx, 20, GemmGroupedBatchedEx);

}  // namespace ocelot::libraries::blas
