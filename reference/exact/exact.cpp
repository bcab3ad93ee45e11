#include "reference/exact/exact.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

namespace ulpine::reference::exact {
namespace {

/// MPFR keeps constants and scratch integers for each thread, and does not free them when it ends.
struct ThreadCaches {
  /// The range of exponents is a thread's own too. The widest holds the exponential of any score.
  ThreadCaches() {
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
  }
  ~ThreadCaches() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
};

Real evaluate(auto function, const auto&... operands) {
  Real result;
  function(result.get(), operands.get()..., MPFR_RNDN);
  return result;
}

}  // namespace

Real::Real(double x) {
  thread_local const ThreadCaches caches;
  mpfr_custom_init(limbs_.data(), precision);
  mpfr_custom_init_set(value_, MPFR_ZERO_KIND, 0, precision, limbs_.data());
  if (x != 0 || std::signbit(x)) mpfr_set_d(value_, x, MPFR_RNDN);
}

Real::Real(const Real& other) : Real() { *this = other; }

Real& Real::operator=(const Real& other) {
  if (this != &other) mpfr_set(value_, other.value_, MPFR_RNDN);
  return *this;
}

Real Real::parse(const char* decimal) {
  Real result;
  if (mpfr_set_str(result.get(), decimal, 10, MPFR_RNDN) != 0) {
    throw std::invalid_argument(std::string(decimal) + " is not a decimal number");
  }
  return result;
}

Real Real::pi() { return evaluate(mpfr_const_pi); }

Real::operator double() const { return mpfr_get_d(value_, MPFR_RNDN); }

Real operator-(const Real& x) { return evaluate(mpfr_neg, x); }
Real operator+(const Real& a, const Real& b) { return evaluate(mpfr_add, a, b); }
Real operator-(const Real& a, const Real& b) { return evaluate(mpfr_sub, a, b); }
Real operator*(const Real& a, const Real& b) { return evaluate(mpfr_mul, a, b); }
Real operator/(const Real& a, const Real& b) { return evaluate(mpfr_div, a, b); }
bool operator<(const Real& a, const Real& b) { return mpfr_less_p(a.get(), b.get()) != 0; }

Real floor(const Real& x) { return evaluate(mpfr_rint_floor, x); }
Real round(const Real& x) { return evaluate(mpfr_rint, x); }
Real fmod(const Real& a, const Real& b) { return evaluate(mpfr_fmod, a, b); }
Real pow(const Real& a, const Real& b) { return evaluate(mpfr_pow, a, b); }
Real sqrt(const Real& x) { return evaluate(mpfr_sqrt, x); }
Real exp(const Real& x) { return evaluate(mpfr_exp, x); }
Real expm1(const Real& x) { return evaluate(mpfr_expm1, x); }
Real log(const Real& x) { return evaluate(mpfr_log, x); }
Real log1p(const Real& x) { return evaluate(mpfr_log1p, x); }
Real tanh(const Real& x) { return evaluate(mpfr_tanh, x); }
Real erf(const Real& x) { return evaluate(mpfr_erf, x); }
Real erfc(const Real& x) { return evaluate(mpfr_erfc, x); }
Real sin(const Real& x) { return evaluate(mpfr_sin, x); }
Real cos(const Real& x) { return evaluate(mpfr_cos, x); }

double ulpError(double got, const Real& truth, const Real& scale) {
  using Limits = std::numeric_limits<double>;
  const auto nearest = double(truth);
  if (!std::isfinite(got) || !std::isfinite(nearest)) {
    return got == nearest || (std::isnan(got) && std::isnan(nearest)) ? 0 : Limits::infinity();
  }
  const double magnitude = std::clamp(std::abs(double(scale)), Limits::min(), Limits::max());
  return std::abs(double((got - truth) / std::ldexp(Limits::epsilon(), std::ilogb(magnitude))));
}

double ulpError(double got, const Real& truth) { return ulpError(got, truth, truth); }

}  // namespace ulpine::reference::exact
