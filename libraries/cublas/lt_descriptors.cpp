#include "libraries/cublas/lt_descriptors.h"

#include <cstring>
#include <span>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/elementwise.h"

namespace ocelot::libraries::blas {
namespace {

using Bytes = std::span<std::byte>;

template <class T>
Bytes bytesOf(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

[[noreturn]] void failAttribute(int attribute) {
  failArgument("attr", attribute, "be an attribute of this descriptor");
}

Bytes find(cublasLtMatrixLayout_t opaque, cublasLtMatrixLayoutAttribute_t attribute) {
  Layout& layout = contentsOf<Layout>(opaque);
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return bytesOf(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return bytesOf(layout.order);
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return bytesOf(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS: return bytesOf(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD: return bytesOf(layout.ld);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return bytesOf(layout.batchCount);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return bytesOf(layout.batchStride);
    case CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET: return bytesOf(layout.planeOffset);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_MODE: return bytesOf(layout.batchMode);
    default: failAttribute(attribute);
  }
}

Bytes find(cublasLtMatmulDesc_t opaque, cublasLtMatmulDescAttributes_t attribute) {
  auto& d = contentsOf<MatmulDescription>(opaque);
  // NVIDIA's library has one here that its header leaves out.
  if (attribute == CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET + 1) return bytesOf(d.unlisted);
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return bytesOf(d.compute);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return bytesOf(d.scaleType);
    case CUBLASLT_MATMUL_DESC_POINTER_MODE: return bytesOf(d.pointerMode);
    case CUBLASLT_MATMUL_DESC_TRANSA: return bytesOf(d.opA);
    case CUBLASLT_MATMUL_DESC_TRANSB: return bytesOf(d.opB);
    case CUBLASLT_MATMUL_DESC_TRANSC: return bytesOf(d.opC);
    case CUBLASLT_MATMUL_DESC_FILL_MODE: return bytesOf(d.fill);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return bytesOf(d.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return bytesOf(d.bias);
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return bytesOf(d.biasStride);
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return bytesOf(d.biasType);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return bytesOf(d.aux);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return bytesOf(d.auxLd);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return bytesOf(d.auxStride);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE: return bytesOf(d.auxType);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER: return bytesOf(d.scaleAux);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE: return bytesOf(d.modeAux);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER: return bytesOf(d.amaxAux);
    case CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE: return bytesOf(d.alphaStride);
    case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET: return bytesOf(d.smCountTarget);
    case CUBLASLT_MATMUL_DESC_FAST_ACCUM: return bytesOf(d.fastAccumulation);
    case CUBLASLT_MATMUL_DESC_A_SCALE_POINTER: return bytesOf(d.scaleA);
    case CUBLASLT_MATMUL_DESC_B_SCALE_POINTER: return bytesOf(d.scaleB);
    case CUBLASLT_MATMUL_DESC_C_SCALE_POINTER: return bytesOf(d.scaleC);
    case CUBLASLT_MATMUL_DESC_D_SCALE_POINTER: return bytesOf(d.scaleD);
    case CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER: return bytesOf(d.scaleOut);
    case CUBLASLT_MATMUL_DESC_A_SCALE_MODE: return bytesOf(d.modeA);
    case CUBLASLT_MATMUL_DESC_B_SCALE_MODE: return bytesOf(d.modeB);
    case CUBLASLT_MATMUL_DESC_C_SCALE_MODE: return bytesOf(d.modeC);
    case CUBLASLT_MATMUL_DESC_D_SCALE_MODE: return bytesOf(d.modeD);
    case CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE: return bytesOf(d.modeOut);
    case CUBLASLT_MATMUL_DESC_AMAX_D_POINTER: return bytesOf(d.amaxD);
    default: failAttribute(attribute);
  }
}

Bytes find(cublasLtMatrixTransformDesc_t opaque,
           cublasLtMatrixTransformDescAttributes_t attribute) {
  auto& d = contentsOf<TransformDescription>(opaque);
  switch (attribute) {
    case CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE: return bytesOf(d.scaleType);
    case CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE: return bytesOf(d.pointerMode);
    case CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA: return bytesOf(d.opA);
    case CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB: return bytesOf(d.opB);
    default: failAttribute(attribute);
  }
}

Bytes find(cublasLtMatmulPreference_t opaque, cublasLtMatmulPreferenceAttributes_t attribute) {
  auto& p = contentsOf<Preference>(opaque);
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_SEARCH_MODE: return bytesOf(p.searchMode);
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return bytesOf(p.workspaceBytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return bytesOf(p.reductionSchemes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return bytesOf(p.alignmentA);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return bytesOf(p.alignmentB);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return bytesOf(p.alignmentC);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return bytesOf(p.alignmentD);
    case CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT: return bytesOf(p.waves);
    case CUBLASLT_MATMUL_PREF_IMPL_MASK: return bytesOf(p.implementations);
    default: failAttribute(attribute);
  }
}

Bytes find(const cublasLtMatmulAlgo_t* opaque, cublasLtMatmulAlgoConfigAttributes_t attribute) {
  auto& a = contentsOf<Algorithm>(opaque);
  switch (attribute) {
    case CUBLASLT_ALGO_CONFIG_ID: return bytesOf(a.id);
    case CUBLASLT_ALGO_CONFIG_TILE_ID: return bytesOf(a.tile);
    case CUBLASLT_ALGO_CONFIG_SPLITK_NUM: return bytesOf(a.splits);
    case CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME: return bytesOf(a.reductionScheme);
    case CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING: return bytesOf(a.swizzling);
    case CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION: return bytesOf(a.customOption);
    case CUBLASLT_ALGO_CONFIG_STAGES_ID: return bytesOf(a.stages);
    case CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID: return bytesOf(a.innerShape);
    case CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID: return bytesOf(a.clusterShape);
    default: failAttribute(attribute);
  }
}

void checkBuffer(const void* buffer, std::size_t size, Bytes attribute) {
  checkNotNull("buf", buffer);
  checkRange("sizeInBytes", static_cast<Index>(size), std::ssize(attribute), std::ssize(attribute));
}

// With a size of 0, the caller asks only for the size.
void readAttribute(Bytes attribute, void* buffer, std::size_t size, std::size_t* written) {
  if (size == 0) checkNotNull("sizeWritten", written);
  if (size != 0) checkBuffer(buffer, size, attribute);
  if (size != 0) std::memcpy(buffer, attribute.data(), size);
  if (written != nullptr) *written = attribute.size();
}

// The five functions of a kind of descriptor. `Given` are the first members of its contents.
template <class Opaque, class Attribute, class Contents, class... Given>
struct Family {
  static void init(Opaque* opaque, std::size_t size, Given... given) {
    require(size >= sizeof(Opaque), CUBLAS_STATUS_ALLOC_FAILED);
    contentsOf<Contents>(opaque) = {given...};
  }
  static void create(Opaque** result, Given... given) {
    checkNotNull("the pointer for the result", result);
    init(*result = new Opaque{}, sizeof(Opaque), given...);
  }
  static void destroy(Opaque* opaque) { delete opaque; }
  static void set(Opaque* opaque, Attribute which, const void* buffer, std::size_t size) {
    const Bytes attribute = find(opaque, which);
    checkBuffer(buffer, size, attribute);
    std::memcpy(attribute.data(), buffer, size);
  }
  static void get(const Opaque* opaque, Attribute which, void* buffer, std::size_t size,
                  std::size_t* written) {
    readAttribute(find(const_cast<Opaque*>(opaque), which), buffer, size, written);
  }
};

using Layouts = Family<cublasLtMatrixLayoutOpaque_t, cublasLtMatrixLayoutAttribute_t, Layout, Type,
                       Index, Index, Index>;
using Matmuls = Family<cublasLtMatmulDescOpaque_t, cublasLtMatmulDescAttributes_t,
                       MatmulDescription, cublasComputeType_t, Type>;
using Transforms = Family<cublasLtMatrixTransformDescOpaque_t,
                          cublasLtMatrixTransformDescAttributes_t, TransformDescription, Type>;
using Preferences =
    Family<cublasLtMatmulPreferenceOpaque_t, cublasLtMatmulPreferenceAttributes_t, Preference>;
using Algorithms = Family<cublasLtMatmulAlgo_t, cublasLtMatmulAlgoConfigAttributes_t, Algorithm>;

void getCapability(const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulAlgoCapAttributes_t which,
                   void* buffer, std::size_t size, std::size_t* written) {
  checkNotNull("algo", algorithm);
  std::uint64_t value = 0;
  std::size_t bytes = sizeof(std::uint32_t);
  switch (which) {
    case CUBLASLT_ALGO_CAP_TILE_IDS:
    case CUBLASLT_ALGO_CAP_STAGES_IDS: bytes = 0; break;
    case CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS:
      value = CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA;
      bytes = sizeof value;
      break;
    case CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_POINTER_ARRAY_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES: value = 1; break;
    case CUBLASLT_ALGO_CAP_POINTER_MODE_MASK:
      value = 2 * CUBLASLT_POINTER_MODE_MASK_ALPHA_DEVICE_VECTOR_BETA_HOST - 1;
      break;
    case CUBLASLT_ALGO_CAP_EPILOGUE_MASK: value = 2 * CUBLASLT_EPILOGUE_BGRADB - 1; break;
    default: checkRange("attr", which, 0, CUBLASLT_ALGO_CAP_POINTER_ARRAY_BATCH_SUPPORT + 1);
  }
  readAttribute(bytesOf(value).first(bytes), buffer, bytes == 0 ? 0 : size, written);
}

Matrix storedMatrix(const char* name, const void* first, const Layout& layout) {
  if (layout.order != CUBLASLT_ORDER_COL && layout.order != CUBLASLT_ORDER_ROW)
    failUnsupported("a tiled order of elements");
  if (layout.planeOffset != 0) failUnsupported("a planar complex layout");
  requireTypes(sizeOf(layout.type) != 0);
  checkSize("a layout's number of rows", layout.rows);
  checkSize("a layout's number of columns", layout.columns);
  checkSize("a layout's batch count", layout.batchCount);
  Data data = Data(first, layout.type).strided(layout.batchStride);
  data.isPointerArray = layout.batchMode == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
  const Matrix stored =
      operated(name, data, layout.order == CUBLASLT_ORDER_ROW ? CUBLAS_OP_T : CUBLAS_OP_N,
               layout.rows, layout.columns, layout.ld);
  check(stored);
  return stored;
}

}  // namespace

LaidOut::LaidOut(const char* name, const void* data, cublasLtMatrixLayout_t layout)
    : stored(storedMatrix(name, data, contentsOf<Layout>(layout))),
      byRows(contentsOf<Layout>(layout).order == CUBLASLT_ORDER_ROW),
      batchCount(contentsOf<Layout>(layout).batchCount) {}

Index LaidOut::rows(cublasOperation_t op) const {
  return (op == CUBLAS_OP_N) != byRows ? stored.rows : stored.columns;
}

Index LaidOut::columns(cublasOperation_t op) const {
  return rows(op == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N);
}

cublasOperation_t LaidOut::storedOp(cublasOperation_t op) const {
  return byRows ? transposed(op) : op;
}

#define OCELOT_FAMILY(family, name, initArity, createArity)   \
  OCELOT_PLAIN(family::init, initArity, name##Init_internal); \
  OCELOT_PLAIN(family::create, createArity, name##Create);    \
  OCELOT_PLAIN(family::destroy, 1, name##Destroy);            \
  OCELOT_PLAIN(family::set, 4, name##SetAttribute);           \
  OCELOT_PLAIN(family::get, 5, name##GetAttribute)
OCELOT_FAMILY(Layouts, LtMatrixLayout, 6, 5);
OCELOT_FAMILY(Matmuls, LtMatmulDesc, 4, 3);
OCELOT_FAMILY(Transforms, LtMatrixTransformDesc, 3, 2);
OCELOT_FAMILY(Preferences, LtMatmulPreference, 2, 1);
OCELOT_PLAIN(Algorithms::set, 4, LtMatmulAlgoConfigSetAttribute);
OCELOT_PLAIN(Algorithms::get, 5, LtMatmulAlgoConfigGetAttribute);
OCELOT_PLAIN(getCapability, 5, LtMatmulAlgoCapGetAttribute);

}  // namespace ocelot::libraries::blas
