#include "reference/exact/activations.h"

namespace ulpine::reference::exact {

Real sigmoid(const Real& x) { return 1 / (1 + exp(-x)); }
Real silu(const Real& x) { return x * sigmoid(x); }
Real relu2(const Real& x) { return x < 0 ? 0 : x * x; }
Real softcap(const Real& x, const Real& cap) { return cap * tanh(x / cap); }

Real geluArgument(const Real& x) {
  static const Real scale = sqrt(8 / Real::pi()), cubic = Real::parse("0.044715");
  return scale * (x + cubic * x * x * x);
}
Real gelu(const Real& x) { return x * sigmoid(geluArgument(x)); }

Real normalCdf(const Real& x) {
  static const Real root = sqrt(2);
  return erfc(-x / root) / 2;
}
Real geluErf(const Real& x) { return x * normalCdf(x); }

}  // namespace ulpine::reference::exact
