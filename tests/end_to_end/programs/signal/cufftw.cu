// nvcc: -lcufftw
// The FFTW interface: each planner, on the host's memory and the device's. Gaps hold 99.
#include <cufftw.h>

#include <cmath>
#include <cstdio>
#include <vector>

template <class Real>
struct Array : std::vector<Real> {
  using Complex = Real[2];

  explicit Array(int count) : std::vector<Real>(count, 99) {}
  // Even numbers, so that no result lies halfway between two integers.
  Array& fill() {
    for (std::size_t i = 0; i < this->size(); ++i) (*this)[i] = 2 * int(i * i % 7) - 4;
    return *this;
  }
  operator Real*() { return this->data(); }
  operator Complex*() { return reinterpret_cast<Complex*>(this->data()); }

  void print(const char* title) const {
    std::printf("%s:", title);
    for (const Real value : *this) std::printf(" %ld", std::lround(value));
    std::printf("\n");
  }
};
using Doubles = Array<double>;
using Floats = Array<float>;
constexpr unsigned kFlags = FFTW_ESTIMATE;

void show(const char* title, fftw_plan plan, const Doubles& result) {
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  result.print(title);
}

void show(const char* title, fftwf_plan plan, const Floats& result) {
  fftwf_execute(plan);
  fftwf_destroy_plan(plan);
  result.print(title);
}

void basic() {
  Doubles in(24), out(24), back(12);
  in.fill();
  const int sizes[] = {2, 3};
  show("1d", fftw_plan_dft_1d(12, in, out, FFTW_FORWARD, kFlags), out);
  show("2d", fftw_plan_dft_2d(3, 4, in, out, FFTW_BACKWARD, kFlags), out);
  show("3d", fftw_plan_dft_3d(2, 3, 2, in, out, FFTW_FORWARD, kFlags), out);
  show("in place", fftw_plan_dft(2, sizes, out, out, FFTW_BACKWARD, kFlags), out);
  show("r2c 1d", fftw_plan_dft_r2c_1d(7, in, out, kFlags), out);
  show("c2r 1d", fftw_plan_dft_c2r_1d(7, out, back, kFlags), back);
  Doubles plane(18), cube(16), any(8);
  show("r2c 2d", fftw_plan_dft_r2c_2d(3, 4, in, plane, kFlags), plane);
  show("c2r 2d", fftw_plan_dft_c2r_2d(3, 4, plane, back, kFlags), back);
  show("r2c 3d", fftw_plan_dft_r2c_3d(2, 2, 3, in, cube, kFlags), cube);
  show("c2r 3d", fftw_plan_dft_c2r_3d(2, 2, 3, cube, back, kFlags), back);
  show("r2c padded", fftw_plan_dft_r2c(2, sizes, any.fill(), any, kFlags), any);
  const fftw_plan inverse = fftw_plan_dft_c2r(2, sizes, any, any, kFlags);
  fftw_execute(inverse);
  fftw_destroy_plan(inverse);
  any.data()[3] = any.data()[7] = 0;  // What the padding holds is not defined.
  any.print("c2r padded");
}

void advanced() {
  Floats in(48), columns(16), spectra(12), back(8), planes(24), packed(12);
  in.fill();
  const int four = 4, three = 3, sizes[] = {2, 2}, wider[] = {2, 3};
  show(
      "columns",
      fftwf_plan_many_dft(1, &four, 2, in, &four, 2, 1, columns, &four, 2, 1, FFTW_FORWARD, kFlags),
      columns);
  show("embedded",
       fftwf_plan_many_dft(2, sizes, 3, in, wider, 1, 7, planes, sizes, 1, 4, FFTW_FORWARD, kFlags),
       planes);
  show("many r2c",
       fftwf_plan_many_dft_r2c(1, &four, 2, in, &four, 3, 1, spectra, &three, 1, 3, kFlags),
       spectra);
  show("many c2r",
       fftwf_plan_many_dft_c2r(1, &four, 2, spectra, &three, 1, 3, back, &four, 2, 1, kFlags),
       back);
  show("no embedding",
       fftwf_plan_many_dft_r2c(1, &four, 2, in, nullptr, 1, 4, packed, nullptr, 1, 3, kFlags),
       packed);
}

void guru() {
  Doubles in(32), transposed(16), spectra(12), back(8);
  in.fill();
  const fftw_iodim plane[] = {{2, 4, 1}, {4, 1, 2}}, one{1, 1, 1};
  show("guru", fftw_plan_guru_dft(2, plane, 1, &one, in, transposed, FFTW_FORWARD, kFlags),
       transposed);
  const fftw_iodim64 line{4, 1, 1}, there{2, 4, 3}, home{2, 3, 4};
  show("guru64 r2c", fftw_plan_guru64_dft_r2c(1, &line, 1, &there, in, spectra, kFlags), spectra);
  show("guru64 c2r", fftw_plan_guru64_dft_c2r(1, &line, 1, &home, spectra, back, kFlags), back);
}

void otherArrays() {
  Floats in(8), out(8);
  auto* const first = static_cast<fftwf_complex*>(fftwf_malloc(4 * sizeof(fftwf_complex)));
  auto* const second = static_cast<fftwf_complex*>(fftwf_malloc(4 * sizeof(fftwf_complex)));
  const fftwf_plan plan = fftwf_plan_dft_1d(4, first, second, FFTW_FORWARD, kFlags);
  fftwf_execute_dft(plan, in.fill(), out);
  out.print("other arrays");
  fftwf_destroy_plan(plan);
  fftwf_free(first), fftwf_free(second);

  fftwf_complex* device = nullptr;
  cudaMalloc(&device, 8 * sizeof(fftwf_complex));
  cudaMemcpy(device, out.data(), 4 * sizeof(fftwf_complex), cudaMemcpyHostToDevice);
  const fftwf_plan onDevice = fftwf_plan_dft_1d(4, device, device + 4, FFTW_BACKWARD, kFlags);
  fftwf_execute(onDevice);
  cudaMemcpy(out.data(), device + 4, 4 * sizeof(fftwf_complex), cudaMemcpyDeviceToHost);
  out.print("on the device");
  fftwf_destroy_plan(onDevice);
  cudaFree(device);
}

// Without embeddings the strides still count, and rows are padded only in place.
void implied() {
  Doubles in(16), out(10), rows(24);
  const int two = 2, sizes[] = {2, 4};
  show("strides alone",
       fftw_plan_many_dft(1, &two, 2, in.fill(), nullptr, 2, 1, out, nullptr, 1, 3, FFTW_FORWARD,
                          kFlags),
       out);
  show(
      "padded batch",
      fftw_plan_many_dft_r2c(2, sizes, 2, rows.fill(), nullptr, 1, 12, rows, nullptr, 1, 6, kFlags),
      rows);
}

void refusals() {
  Doubles in(64), out(64);
  const int sizes[] = {2, 2, 2, 2};
  const fftw_iodim line{2, 1, 1}, backwards{2, -1, 1}, batches[] = {{2, 2, 2}, {2, 4, 4}};
  std::printf("refused:");
  for (const fftw_plan plan :
       {fftw_plan_dft(4, sizes, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_dft(0, sizes, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_dft_1d(0, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_dft_2d(2, -1, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_many_dft(1, sizes, 0, in, sizes, 1, 2, out, sizes, 1, 2, FFTW_FORWARD, kFlags),
        fftw_plan_guru_dft(1, &line, 2, batches, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_guru_dft(1, &line, 0, nullptr, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_guru_dft(1, &line, 0, batches, in, out, FFTW_FORWARD, kFlags),
        fftw_plan_guru_dft(1, &backwards, 1, batches, in, out, FFTW_FORWARD, kFlags)}) {
    std::printf(" %d", plan == nullptr);
    fftw_destroy_plan(plan);
  }
  std::printf("\n");
  Doubles untouched(4);
  show("no direction", fftw_plan_dft_1d(2, in, untouched, 0, kFlags), untouched);
}

void wisdom() {
  Doubles data(8);
  const fftw_plan plan = fftw_plan_dft_1d(4, data, data, FFTW_FORWARD, kFlags);
  double additions = 0, products = 0, fused = 0;
  fftw_flops(plan, &additions, &products, &fused);
  std::printf("cost %g, flops %g %g %g\n", fftw_cost(plan), additions, products, fused);
  fftw_print_plan(plan);
  fftw_destroy_plan(plan);
  FILE* const file = std::tmpfile();
  std::printf("empty wisdom: %d\n", fftw_import_wisdom_from_file(file));
  fftw_export_wisdom_to_file(file);
  std::rewind(file);
  std::printf("own wisdom: %d\n", fftw_import_wisdom_from_file(file));
  std::fclose(file);
}

int main() {
  basic();
  advanced();
  guru();
  otherArrays();
  implied();
  refusals();
  wisdom();
  fftw_cleanup();
}
