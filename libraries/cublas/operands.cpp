#include "libraries/cublas/operands.h"

#include <algorithm>
#include <span>

namespace ocelot::libraries::blas {
namespace {

// It saturates, and no allocation is that large.
std::uint64_t bytesOf(std::uint64_t count, std::uint64_t size) {
  std::uint64_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? ~std::uint64_t{0} : bytes;
}

// Leaves 10 bits of the fraction.
void roundToTf32(std::span<std::uint32_t> values) {
  constexpr std::uint32_t kExponent = 0x7f80'0000, kDropped = 0x1fff;
  for (std::uint32_t& bits : values) {
    if ((bits & kExponent) != kExponent)
      bits = (bits + kDropped / 2 + (bits >> 13 & 1)) & ~kDropped;
  }
}

}  // namespace

Matrix Matrix::triangle(cublasFillMode_t part, cublasDiagType_t diagonal) const {
  Matrix result = *this;
  (part == CUBLAS_FILL_MODE_LOWER ? result.above : result.below) =
      diagonal == CUBLAS_DIAG_UNIT ? -1 : 0;
  return result;
}

Index Matrix::storedRows() const {
  return diagonalRow ? *diagonalRow + std::max<Index>(below, 0) + 1 : rows;
}

Matrix::Rows Matrix::usedRows(Index column) const {
  const Index begin = std::clamp<Index>(column - above, 0, rows);
  const Index end = std::clamp<Index>(column + below + 1, begin, rows);
  const Index shift = diagonalRow ? *diagonalRow - column : 0;
  return {begin + shift, end + shift};
}

Matrix vector(const char* name, Data data, Index count, Index step) {
  return {.name = name, .data = data, .rows = 1, .columns = count, .ld = step, .isVector = true};
}

Matrix operated(const char* name, Data data, cublasOperation_t op, Index rows, Index columns,
                Index ld) {
  return op == CUBLAS_OP_N ? Matrix{name, data, rows, columns, ld}
                           : Matrix{name, data, columns, rows, ld};
}

Matrix band(const char* name, Data data, Index rows, Index columns, Index below, Index above,
            Index ld) {
  return {name, data, rows, columns, ld, below, above, above};
}

void copy(Held from, Type fromType, Held to, Type toType, Index rows, Index columns) {
  if (rows == 1) return convert(from.data, fromType, from.ld, to.data, toType, to.ld, columns);
  const Index fromPitch = from.ld * sizeOf(fromType), toPitch = to.ld * sizeOf(toType);
  for (Index j = 0; j < columns; ++j) {
    convert(static_cast<char*>(from.data) + j * fromPitch, fromType, 1,
            static_cast<char*>(to.data) + j * toPitch, toType, 1, rows);
  }
}

Address Operands::addressOf(const Matrix& matrix) {
  const Data& data = matrix.data;
  if (data.isPointerArray) {
    return *libraries::reach(work_, "an array of pointers", OperandUse::Read,
                             static_cast<const Address*>(data.address) + item_, 1);
  }
  return reinterpret_cast<Address>(data.address) +
         static_cast<Address>(data.stride) * item_ * sizeOf(data.type);
}

Held Operands::reach(const Matrix& matrix, OperandUse how) {
  if (matrix.data.isHosts) return {matrix.data.address, matrix.ld};
  const Index size = sizeOf(matrix.data.type);
  const Box box{addressOf(matrix), bytesOf(matrix.storedRows(), size),
                static_cast<std::uint64_t>(matrix.ld == 0 ? 1 : matrix.columns), 1,
                bytesOf(std::abs(matrix.ld), size)};
  const Operand operand{matrix.name, box, how,
                        static_cast<std::uint32_t>(sizeOf(realOf(matrix.data.type)))};
  std::vector<Box> parts;
  // A wild size is to be refused, not to exhaust the host's memory here.
  constexpr Index kMostColumns = Index{1} << 24;
  if ((matrix.below != Matrix::kAll || matrix.above != Matrix::kAll) &&
      matrix.columns < kMostColumns) {
    for (Index j = 0; j < matrix.columns; ++j) {
      const auto [begin, end] = matrix.usedRows(j);
      parts.push_back({box.row(j, 0) + begin * size, bytesOf(end - begin, size)});
    }
  }
  std::byte* const bytes = work_.reach(operand, parts);
  return {matrix.ld < 0 ? bytes + (matrix.columns - 1) * box.pitch : bytes, matrix.ld};
}

Held Operands::allocate(Index rows, Index columns, Type type) {
  const std::uint64_t bytes = bytesOf(bytesOf(rows, columns), sizeOf(type));
  return {buffers_.emplace_back(bytes / sizeof(Number) + 2).data(), std::max<Index>(rows, 1)};
}

Held Operands::use(const Matrix& matrix, OperandUse how, Type as) {
  if (matrix.rows == 0 || matrix.columns == 0) return {nullptr, std::max<Index>(matrix.rows, 1)};
  const Held original = reach(matrix, how);
  const bool hasGaps = matrix.isVector && matrix.ld != 1;
  if (matrix.data.type == as && !hasGaps && !matrix.readAsTf32 && !matrix.isOverread)
    return original;

  const Held held = allocate(matrix.rows, matrix.columns, as);
  if (how != OperandUse::Write)
    copy(original, matrix.data.type, held, as, matrix.rows, matrix.columns);
  if (how != OperandUse::Read) results_.push_back({held, as, original, matrix});
  if (matrix.readAsTf32) {
    const std::size_t count = matrix.rows * matrix.columns * sizeOf(as) / sizeof(float);
    roundToTf32({static_cast<std::uint32_t*>(held.data), count});
  }
  return held;
}

Held Operands::scaled(const Matrix& matrix, Number beta) {
  const Held held = result(matrix, beta);
  if (beta == 1.0) return held;
  dispatch(type_, [&]<class T>(T) {
    const T factor = numberAs<T>(beta);
    for (Index j = 0; j < matrix.columns; ++j) {
      for (Index i = 0; i < matrix.rows; ++i)
        held.at<T>(i, j) = factor == T{} ? T{} : factor * held.at<T>(i, j);
    }
  });
  return held;
}

Number Operands::value(const Scalar& scalar) {
  if (scalar.value) return *scalar.value;
  return loadNumber(reach(vector(scalar.name, scalar.data, 1), OperandUse::Read).data,
                    scalar.data.type);
}

void Operands::store(const char* name, Data data, Number value) {
  storeNumber(reach(vector(name, data, 1), OperandUse::Write).data, data.type, value);
}

void Operands::finishItem() {
  for (const auto& [held, heldType, original, matrix] : results_) {
    copy(held, heldType, original, matrix.data.type, matrix.rows, matrix.columns);
  }
  results_.clear();
  buffers_.clear();
  ++item_;
}

}  // namespace ocelot::libraries::blas
