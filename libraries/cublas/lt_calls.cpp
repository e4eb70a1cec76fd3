// Checks and submits cuBLASLt's products and transforms.
#include <fmt/core.h>

#include <algorithm>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/elementwise.h"
#include "libraries/cublas/lt_matmul.h"
#include "libraries/cublas/product.h"

namespace ocelot::libraries::blas {
namespace {

using Description = cublasLtMatmulDesc_t;
using Shape = cublasLtMatrixLayout_t;

bool isFp8(Type type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

bool takesTypes(cublasComputeType_t compute, Type scale, Type a, Type b, Type c, Type d) {
  if (isFp8(a) && isFp8(b)) {
    const bool outputsFit = isFp8(d) ? isOneOf(c, {CUDA_R_16F, CUDA_R_16BF}) &&
                                           (d == a || d == b || d == CUDA_R_8F_E4M3)
                                     : d == c && isOneOf(c, {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F});
    return compute == CUBLAS_COMPUTE_32F && scale == CUDA_R_32F && outputsFit &&
           (a == CUDA_R_8F_E4M3 || b == CUDA_R_8F_E4M3);
  }
  if (d == CUDA_R_8I)
    return c == d && scale == CUDA_R_32F && scaleTypeOf(compute, a, b, CUDA_R_32I);
  return c == d && scaleTypeOf(compute, a, b, c) == scale;
}

void checkShape(const char* name, const LaidOut& matrix, cublasOperation_t op, Index rows,
                Index columns) {
  check(op);
  if (matrix.rows(op) == rows && matrix.columns(op) == columns) return;
  fail(CUBLAS_STATUS_INVALID_VALUE,
       fmt::format("{} is {} x {}, but must be {} x {}", name, matrix.rows(op), matrix.columns(op),
                   rows, columns));
}

void checkBatch(const LaidOut& input, const LaidOut& result) {
  require(input.batchCount == result.batchCount, CUBLAS_STATUS_INVALID_VALUE,
          "the layouts' batch counts differ");
}

void checkEpilogue(const Matmul& p) {
  constexpr std::uint32_t kKnown[] = {
      CUBLASLT_EPILOGUE_DEFAULT,  CUBLASLT_EPILOGUE_RELU,        CUBLASLT_EPILOGUE_RELU_AUX,
      CUBLASLT_EPILOGUE_BIAS,     CUBLASLT_EPILOGUE_RELU_BIAS,   CUBLASLT_EPILOGUE_RELU_AUX_BIAS,
      CUBLASLT_EPILOGUE_DRELU,    CUBLASLT_EPILOGUE_DRELU_BGRAD, CUBLASLT_EPILOGUE_GELU,
      CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_BIAS,   CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
      CUBLASLT_EPILOGUE_DGELU,    CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA,
      CUBLASLT_EPILOGUE_BGRADB};
  if (std::ranges::count(kKnown, p.how.epilogue) == 0)
    failArgument("the epilogue", p.how.epilogue, "be a cublasLtEpilogue_t");
  require(p.usesBias() || p.how.bias == nullptr, CUBLAS_STATUS_INVALID_VALUE,
          "the bias pointer is set, but the epilogue has no bias");
  if (p.how.epilogue == CUBLASLT_EPILOGUE_DEFAULT) return;
  if (p.d.byRows) failUnsupported("an epilogue on a result that is stored by rows");
  for (const Type type : {p.d.stored.data.type, p.biasType, p.auxType})
    requireTypes(sizeOf(type) != 0 && !isComplex(type));
  const Type factors = p.a.stored.data.type;
  require(sizeOf(factors) == 1 || isOneOf(p.biasType, {factors, p.d.stored.data.type}),
          CUBLAS_STATUS_INVALID_VALUE, "the type of the bias is not that of the matrices");
  if (!p.has(kUsesAux)) {
    if (p.how.aux != nullptr && p.has(CUBLASLT_EPILOGUE_RELU | CUBLASLT_EPILOGUE_GELU))
      failUnsupported("an auxiliary pointer for an activation that has no use for it");
    return;
  }
  checkAtLeast("the auxiliary leading dimension", p.how.auxLd, p.m());
  const Index multiple = p.has(CUBLASLT_EPILOGUE_RELU | kReluGradient) ? 128 : 8;
  if (p.how.auxLd % multiple != 0)
    failArgument("the auxiliary leading dimension", p.how.auxLd,
                 fmt::format("be a multiple of {}", multiple));
}

void checkScales(const Matmul& p) {
  const MatmulDescription& how = p.how;
  for (const auto mode : {how.modeA, how.modeB}) {
    if (!isOneOf(mode, {CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F,
                        CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F}))
      failUnsupported("scaling by blocks");
  }
  if ((how.modeC | how.modeD | how.modeAux | how.modeOut) != 0 || how.scaleOut != nullptr)
    failUnsupported("scaling by blocks");
  if (!isFp8(p.a.stored.data.type)) {
    require(!how.scaleA && !how.scaleB && !how.scaleC && !how.scaleD && !how.amaxD,
            CUBLAS_STATUS_INVALID_VALUE, "only products of 8-bit floats take scales");
  } else if (p.a.storedOp(how.opA) != CUBLAS_OP_T || p.b.storedOp(how.opB) != CUBLAS_OP_N) {
    failUnsupported("a product of 8-bit floats in which A is not transposed, or B is,");
  }
}

// That of the bias and of the auxiliary matrix, unless the description names one.
Type sideTypeOf(std::int32_t named, Type a, Type c, Type d) {
  if (named != MatmulDescription::kDefaultType) return Type(named);
  if (isFp8(a)) return c == CUDA_R_16F ? c : CUDA_R_16BF;
  return d == CUDA_R_8I ? CUDA_R_32F : d;
}

Matmul describe(Description description, LaidOut a, LaidOut b, LaidOut c, LaidOut d) {
  const auto& how = contentsOf<MatmulDescription>(description);
  const Type aType = a.stored.data.type, cType = c.stored.data.type, dType = d.stored.data.type;
  checkShape("op(A)", a, how.opA, d.rows(), a.columns(how.opA));
  checkShape("op(B)", b, how.opB, a.columns(how.opA), d.columns());
  checkShape("C", c, CUBLAS_OP_N, d.rows(), d.columns());
  for (const LaidOut* input : {&a, &b, &c}) checkBatch(*input, d);
  require(c.byRows == d.byRows, CUBLAS_STATUS_INVALID_VALUE, "the orders of C and D differ");
  checkRange("the pointer mode", how.pointerMode, 0,
             CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  if (how.opC != CUBLAS_OP_N || how.fill != CUBLAS_FILL_MODE_FULL)
    failUnsupported("a transposed or triangular C");
  require(takesTypes(how.compute, how.scaleType, aType, b.stored.data.type, cType, dType),
          isFp8(aType) ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_INVALID_VALUE,
          "the types of the computation, its scale, A, B, C and D do not go together");
  a.stored.readAsTf32 = b.stored.readAsTf32 = usesTf32(how.compute, aType);
  const Matmul matmul{how,
                      a,
                      b,
                      c,
                      d,
                      sideTypeOf(how.biasType, aType, cType, dType),
                      sideTypeOf(how.auxType, aType, cType, dType)};
  checkEpilogue(matmul);
  checkScales(matmul);
  return matmul;
}

Handle handleFor(cudaStream_t stream, bool scalarsAreOnHost) {
  return {stream, scalarsAreOnHost ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE};
}

void matmul(Handle&, Description description, const void* alphaAt, const void* a, Shape aShape,
            const void* b, Shape bShape, const void* betaAt, const void* c, Shape cShape, void* d,
            Shape dShape, const cublasLtMatmulAlgo_t*, void*, std::size_t, cudaStream_t stream) {
  const Matmul product = describe(description, {"A", a, aShape}, {"B", b, bShape},
                                  {"C", c, cShape != nullptr ? cShape : dShape}, {"D", d, dShape});
  const MatmulDescription& how = product.how;
  if (product.m() == 0 || product.n() == 0) return;
  checkNotNull("D", d);
  if (product.has(kUsesAux)) checkNotNull("the auxiliary pointer", how.aux);
  if (product.usesBias()) checkNotNull("the bias pointer", how.bias);

  const Handle queue = handleFor(stream, how.pointerMode == CUBLASLT_POINTER_MODE_HOST);
  const Scalar alpha = queue.scalar("alpha", {alphaAt, how.scaleType});
  const Data betaData(betaAt, how.scaleType);
  const Scalar beta = how.pointerMode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO
                          ? Scalar{"beta", betaData, 0.0}
                      : how.pointerMode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST
                          ? Handle{}.scalar("beta", betaData)
                          : queue.scalar("beta", betaData);
  queue.submit(computedAs(how.scaleType), product.d.batchCount,
               [=](Operands& on) { product.run(on, alpha, beta); });
}

void checkAlgorithm(Handle&, Description description, Shape a, Shape b, Shape c, Shape d,
                    const cublasLtMatmulAlgo_t* algorithm,
                    cublasLtMatmulHeuristicResult_t* result) {
  checkNotNull("algo", algorithm);
  checkNotNull("the pointer for the result", result);
  describe(description, {"A", nullptr, a}, {"B", nullptr, b}, {"C", nullptr, c != nullptr ? c : d},
           {"D", nullptr, d});
  *result = {*algorithm, 0, CUBLAS_STATUS_SUCCESS, 1};
}

void initAlgorithm(Handle&, cublasComputeType_t compute, Type scale, Type a, Type b, Type c, Type d,
                   int id, cublasLtMatmulAlgo_t* algorithm) {
  contentsOf<Algorithm>(algorithm) = {id};
  requireTypes(takesTypes(compute, scale, a, b, c, d));
}

void getHeuristic(Handle& handle, Description description, Shape a, Shape b, Shape c, Shape d,
                  cublasLtMatmulPreference_t preference, int wanted,
                  cublasLtMatmulHeuristicResult_t* results, int* count) {
  checkNotNull("preference", preference);
  checkNotNull("returnAlgoCount", count);
  checkAtLeast("requestedAlgoCount", wanted, 1);
  *count = 0;
  cublasLtMatmulAlgo_t algorithm{};
  contentsOf<Algorithm>(&algorithm) = {};
  checkAlgorithm(handle, description, a, b, c, d, &algorithm, results);
  *count = 1;
}

void getIds(Handle&, cublasComputeType_t compute, Type scale, Type a, Type b, Type c, Type d,
            int wanted, int* ids, int* count) {
  checkNotNull("algoIdsArray", ids);
  checkNotNull("returnAlgoCount", count);
  checkAtLeast("requestedAlgoCount", wanted, 1);
  *ids = Algorithm{}.id;
  *count = takesTypes(compute, scale, a, b, c, d) ? 1 : 0;
}

// C = alpha op(A) + beta op(B), between any types and orders. A term may have no layout.
void transform(Handle&, cublasLtMatrixTransformDesc_t description, const void* alpha, const void* a,
               Shape aShape, const void* beta, const void* b, Shape bShape, void* c, Shape cShape,
               cudaStream_t stream) {
  const auto& how = contentsOf<TransformDescription>(description);
  if (how.pointerMode > CUBLASLT_POINTER_MODE_DEVICE) failUnsupported("a vector of factors");
  const Handle queue = handleFor(stream, how.pointerMode == CUBLASLT_POINTER_MODE_HOST);
  const LaidOut sum("C", c, cShape);
  const auto checkType = [&](Type type) {
    requireTypes(sizeOf(how.scaleType) != 0 && isComplex(type) == isComplex(how.scaleType));
  };
  checkType(sum.stored.data.type);
  const auto termOf = [&](const char* name, const void* factor, const void* data, Shape shape,
                          cublasOperation_t op) {
    if (shape == nullptr || factor == nullptr)
      return std::pair(Scalar{name, sum.stored.data, 0.0}, Term{0, op, sum.stored});
    const LaidOut term(name, data, shape);
    checkShape(name, term, op, sum.rows(), sum.columns());
    checkType(term.stored.data.type);
    checkBatch(term, sum);
    return std::pair(queue.scalar("a factor", {factor, how.scaleType}),
                     Term{0, sum.storedOp(term.storedOp(op)), term.stored});
  };
  const auto first = termOf("A", alpha, a, aShape, how.opA),
             second = termOf("B", beta, b, bShape, how.opB);
  queue.submit(computedAs(how.scaleType), sum.batchCount, [=](Operands& on) {
    const auto valued = [&](const auto& term) {
      return Term{on.value(term.first), term.second.op, term.second.matrix};
    };
    add(on, valued(first), valued(second), sum.stored);
  });
}

}  // namespace

OCELOT_PLAIN(matmul, 16, LtMatmul);
OCELOT_PLAIN(transform, 11, LtMatrixTransform);
OCELOT_PLAIN(getHeuristic, 10, LtMatmulAlgoGetHeuristic);
OCELOT_PLAIN(getIds, 10, LtMatmulAlgoGetIds);
OCELOT_PLAIN(initAlgorithm, 9, LtMatmulAlgoInit);
OCELOT_PLAIN(checkAlgorithm, 8, LtMatmulAlgoCheck);

}  // namespace ocelot::libraries::blas
