// What each base of a profile promises of division and the built-in functions, as its own
// specification tabulates it.
#pragma once

#include "conformance/oracle/profile.h"

namespace ulpine {

/// Errors in ULP, unless a member says otherwise.
struct Accuracy {
  double quotient = 0;  ///< 0 if it is rounded as a product is.
  double root = 2, exp = 4, log = 4, tanh = 4, erf = 4, sinCos = 4;
  /// Whether the table is a shading language's. Then exp loses 2|x| ULP more, log has an absolute
  /// error near 1, tanh is inherited from exp, and sin and cos have an absolute error within ±π.
  bool shading = false;
  /// An absolute error that tanh may have at any argument.
  double tanhFloor = 0;
};

constexpr Accuracy accuracyOf(Profile::Base base) {
  using enum Profile::Base;
  switch (base) {
    case ieee:
    case pytorch: break;
    // The root is sqrt's figure, which is the worse: rsqrt has 2 in the full profile.
    case opencl: return {.quotient = 2.5, .root = 3, .exp = 3, .log = 3, .tanh = 5, .erf = 16};
    case openclEmbedded: return {.quotient = 3, .root = 4, .tanh = 5, .erf = 16};
    // inversesqrt has 2 ULP, and sqrt is its reciprocal. Neither language has erf, so a shader
    // brings its own and is held to ieee's figure.
    case vulkan: return {.quotient = 2.5, .root = 4.5, .exp = 3, .log = 3, .shading = true};
    case wgsl: {
      Accuracy accuracy = accuracyOf(vulkan);
      accuracy.tanhFloor = 1e-5;
      return accuracy;
    }
  }
  return {};
}

}  // namespace ulpine
