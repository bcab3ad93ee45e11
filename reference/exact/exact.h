// A real number with far more bits than any question here needs, to audit the binary64 oracles and
// to settle what they cannot.
#pragma once

#include <mpfr.h>
#include <array>

namespace ulpine::reference::exact {

/// An MPFR number. Every operation rounds to nearest at `precision` bits.
class Real {
 public:
  static constexpr mpfr_prec_t precision = 384;

  /// Implicit and exact, so that formulas can mix in doubles.
  Real(double x = 0);
  Real(const Real& other);
  Real& operator=(const Real& other);
  ~Real() = default;

  /// A decimal constant such as "0.044715", which no double equals.
  static Real parse(const char* decimal);
  static Real pi();

  /// The nearest double.
  explicit operator double() const;
  bool isNan() const { return mpfr_nan_p(value_) != 0; }

  mpfr_ptr get() { return value_; }
  mpfr_srcptr get() const { return value_; }

 private:
  mpfr_t value_;
  /// The significand lives here, so a temporary costs no allocation.
  std::array<mp_limb_t, precision / GMP_NUMB_BITS> limbs_;
};

Real operator-(const Real& x);
Real operator+(const Real& a, const Real& b);
Real operator-(const Real& a, const Real& b);
Real operator*(const Real& a, const Real& b);
Real operator/(const Real& a, const Real& b);
bool operator<(const Real& a, const Real& b);

Real floor(const Real& x);
/// To the nearest whole number, with ties to even.
Real round(const Real& x);
Real fmod(const Real& a, const Real& b);
Real pow(const Real& a, const Real& b);
Real sqrt(const Real& x);
Real exp(const Real& x);
Real expm1(const Real& x);
Real log(const Real& x);
Real log1p(const Real& x);
Real tanh(const Real& x);
Real erf(const Real& x);
Real erfc(const Real& x);
Real sin(const Real& x);
Real cos(const Real& x);

/// f′(x) by a central difference. For a smooth `f` it errs by about 2⁻²⁵⁶·(|f| + |f‴|).
Real derivative(auto f, const Real& x) {
  const Real step = 0x1p-128;
  return (f(x + step) - f(x - step)) / (2 * step);
}

/// |got − truth| in units of binary64's spacing at `scale`, or at `truth`. Where the nearest double
/// to `truth` is not finite the answer is 0 if `got` is the same, and otherwise infinite, as it is
/// for a stray NaN.
double ulpError(double got, const Real& truth, const Real& scale);
double ulpError(double got, const Real& truth);

}  // namespace ulpine::reference::exact
