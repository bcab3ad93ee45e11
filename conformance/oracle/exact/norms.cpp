// The MPFR forms of the norms.
#include "reference/exact/norms.h"

#include "conformance/oracle/exact/form.h"

namespace ulpine {
namespace {

const ExactForm layerNorm("layer_norm", [](const Case& c) {
  return exact::layerNorm(valuesOf(c, "x"), valuesOf(c, "gain"), valuesOf(c, "bias"),
                          c.size("cols"), c.scalar("eps"));
});

const ExactForm rmsNorm("rms_norm", [](const Case& c) {
  return exact::rmsNorm(valuesOf(c, "x"), valuesOf(c, "gain"), c.size("cols"), c.scalar("eps"));
});

const ExactForm l2Norm("l2_norm", [](const Case& c) {
  return exact::l2Norm(valuesOf(c, "x"), c.size("cols"), c.scalar("eps"));
});

const ExactForm l2NormBwd("l2_norm_bwd", [](const Case& c) {
  return exact::l2NormBwd(valuesOf(c, "x"), valuesOf(c, "dy"), c.size("cols"), c.scalar("eps"));
});

const ExactForm l2NormRsqrt("l2_norm_rsqrt", [](const Case& c, const Profile& profile) {
  // This profile asks for the bits of a recipe of f32 steps, and not for the true value.
  if (profile.base == Profile::Base::pytorch && c.call.type != Type::f16) return ExactOutputs(1);
  return ExactOutputs{{exact::l2NormRsqrt(valuesOf(c, "x"), c.size("cols"), c.scalar("eps"))}};
});

const ExactForm qkL2Norm("qk_l2_norm", [](const Case& c, const Profile&) {
  return ExactOutputs{{exact::l2Norm(valuesOf(c, "q"), c.size("dim"), c.scalar("eps"))},
                      {exact::l2Norm(valuesOf(c, "k"), c.size("dim"), c.scalar("eps"))}};
});

}  // namespace
}  // namespace ulpine
