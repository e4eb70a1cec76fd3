// Describes vectors and matrices in device memory, and gives running work their elements.
#pragma once

#include <cublas.h>

#include <limits>
#include <optional>
#include <vector>

#include "libraries/cublas/types.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries::blas {

constexpr Type typeOf(const float*) { return CUDA_R_32F; }
constexpr Type typeOf(const double*) { return CUDA_R_64F; }
constexpr Type typeOf(const cuComplex*) { return CUDA_C_32F; }
constexpr Type typeOf(const cuDoubleComplex*) { return CUDA_C_64F; }
constexpr Type typeOf(const __half*) { return CUDA_R_16F; }
constexpr Type typeOf(const __nv_bfloat16*) { return CUDA_R_16BF; }
constexpr Type typeOf(const std::int32_t*) { return CUDA_R_32I; }
constexpr Type typeOf(const std::int64_t*) { return CUDA_R_64I; }

// A pointer argument with its type, which lets one routine serve all types. It also says where the
// other items of a batch are.
struct Data {
  Data(const void* first, Type elements) : address(const_cast<void*>(first)), type(elements) {}
  Data(const void* const* array, Type elements) : Data(static_cast<const void*>(array), elements) {
    isPointerArray = true;
  }
  template <class T>
  Data(const T* first) : Data(first, typeOf(first)) {}
  template <class T>
  Data(T* const* array)
      : Data(reinterpret_cast<const void* const*>(array), typeOf(static_cast<T*>(nullptr))) {}

  Data strided(Index elements) const {
    Data batch = *this;
    batch.stride = elements;
    return batch;
  }
  Data advanced(Index elements) const {
    return {static_cast<const void*>(static_cast<char*>(address) + elements * sizeOf(type)), type};
  }

  void* address;
  Type type;
  bool isPointerArray = false;
  bool isHosts = false;  // Ordinary memory, which nothing checks.
  Index stride = 0;
};

// By columns.
struct Matrix {
  static constexpr Index kAll = std::numeric_limits<Index>::max() / 2;

  const char* name;
  Data data;
  Index rows, columns, ld;
  // The diagonals that are used, on either side of the main one; -1 leaves that out too.
  Index below = kAll, above = kAll;
  // In band storage, the row that holds the main diagonal.
  std::optional<Index> diagonalRow;
  bool isVector = false;    // One row. A negative `ld` runs backwards from the end.
  bool readAsTf32 = false;  // As tensor cores would.
  bool isOverread = false;  // OpenBLAS loads an element past its end, where no memory may be.

  Matrix triangle(cublasFillMode_t part, cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT) const;
  struct Rows {
    Index begin, end;
  };
  Index storedRows() const;
  Rows usedRows(Index column) const;
};

Matrix vector(const char* name, Data data, Index count, Index step = 1);
// The matrix that is rows x columns once `op` is applied.
Matrix operated(const char* name, Data data, cublasOperation_t op, Index rows, Index columns,
                Index ld);
Matrix band(const char* name, Data data, Index rows, Index columns, Index below, Index above,
            Index ld);

// One that is on the host was read at the call.
struct Scalar {
  const char* name;
  Data data;
  std::optional<Number> value;
};

// Elements that the host can use. Those of a vector are consecutive.
struct Held {
  void* data;
  Index ld;

  template <class T>
  T& at(Index row, Index column = 0) const {
    return static_cast<T*>(data)[row + column * ld];
  }
};

// What is stored in another type, or with gaps in a vector, is held as a copy, with room after it.
class Operands {
 public:
  Operands(LibraryWork& work, Type computed) : work_(work), type_(computed) {}

  Type type() const { return type_; }
  bool isFirstItem() const { return item_ == 0; }

  Held use(const Matrix& matrix, OperandUse how, Type as);
  Held read(const Matrix& matrix) { return use(matrix, OperandUse::Read, type_); }
  Held write(const Matrix& matrix) { return use(matrix, OperandUse::Write, type_); }
  Held update(const Matrix& matrix) { return use(matrix, OperandUse::Update, type_); }
  // For a result to which beta times the old value is added. With 0, that is not read.
  Held result(const Matrix& matrix, Number beta) {
    return beta == 0.0 ? write(matrix) : update(matrix);
  }
  // The same, already multiplied by beta.
  Held scaled(const Matrix& matrix, Number beta);
  // Zeroed, for this item.
  Held scratch(Index rows, Index columns) { return allocate(rows, columns, type_); }

  Number value(const Scalar& scalar);
  void store(const char* name, Data data, Number value);

  // Writes the copies back, and moves to the next item of a batch.
  void finishItem();

 private:
  struct Copy {
    Held held;
    Type heldType;
    Held original;
    Matrix matrix;
  };

  Address addressOf(const Matrix& matrix);
  Held reach(const Matrix& matrix, OperandUse how);
  Held allocate(Index rows, Index columns, Type type);

  LibraryWork& work_;
  const Type type_;
  Index item_ = 0;
  std::vector<std::vector<Number>> buffers_;
  std::vector<Copy> results_;
};

void copy(Held from, Type fromType, Held to, Type toType, Index rows, Index columns);

}  // namespace ocelot::libraries::blas
