#include "conformance/judge/verdict/wording.h"

#include <fmt/format.h>

namespace ulpine {
namespace {

std::string numberText(double x) { return std::isnan(x) ? "NaN" : fmt::format("{:.9g}", x); }

std::string toleranceOf(const Estimate& estimate, double limit, const Criteria& criteria) {
  const double y = estimate.value;
  if (!isFloating(criteria.type)) return limit == 0 ? "" : fmt::format(" ± {:g}", limit);
  if (!std::isfinite(y) || !std::isfinite(limit) || (y == 0 && limit <= 0x1p-90)) return "";
  if (criteria.special && std::abs(y) < negligible) return "";
  const Allowance allowance(criteria.type, criteria.profile);
  if (limit == 0) return allowance.storageUlps == 0 ? " exactly" : ", rounded once";
  const double ulps = limit / allowance.ulp(y) + allowance.storageUlps;
  return ulps < 1e5 ? fmt::format(" ± {:.4g} ULP", ulps) : fmt::format(" ± {:.3g}", limit);
}

}  // namespace

Fault describeFault(Gate gate, const Case& testCase, std::size_t operand, const Tensor& got,
                    const Record& record, const Criteria& criteria) {
  const Estimate& estimate = record.estimate;
  std::string rest;
  if (gate == Gate::claim) {
    rest = fmt::format("; that is {:.{}g} ULP, and the kernel claims {}",
                       record.share * criteria.claim.maxUlp, record.share < 1.01 ? 10 : 3,
                       criteria.claim.maxUlp);
  } else if (gate == Gate::working) {
    rest = toleranceOf(estimate, estimate.limit(), criteria) +
           " (the working limit, which is statistical)";
  } else if (gate != Gate::precision) {
    rest = toleranceOf(estimate, estimate.bound, criteria);
  }
  return {gate, elementName(testCase, operand, record.element),
          fmt::format("got {}, expected {}{}",
                      isFloating(got.type()) ? numberText(got[record.element])
                                             : fmt::format("{}", got[record.element]),
                      numberText(estimate.value), rest),
          std::pair(operand, record.element)};
}

Fault describeImprecision(double rms, const Case& testCase, std::size_t operand, const Tensor& got,
                          const Record& record, const Criteria& criteria) {
  Fault fault = describeFault(Gate::precision, testCase, operand, got, record, criteria);
  fault.what +=
      fmt::format("; that is {:.3g}σ (limit {}), and all errors average {:.3g}σ (limit {})",
                  record.share, workingSigmas, rms, mostRms);
  return fault;
}

Fault describeTruncation(const Case& testCase, std::size_t operand) {
  return {Gate::precision, testCase.op->operands[operand].name,
          "is rounded towards zero throughout, and should be rounded to nearest"};
}

Fault describeChoice(const Case& testCase, std::size_t operand, std::uint64_t got,
                     std::span<const std::uint64_t> allowed) {
  const auto shown = allowed.first(std::min<std::size_t>(allowed.size(), 4));
  return {Gate::exact, elementName(testCase, operand, 0),
          testCase.operands[operand].type() == Type::u64
              ? fmt::format("got {:#x}, expected {:#x}", got, fmt::join(shown, " or "))
              : fmt::format("got {}, expected {}", got, fmt::join(shown, " or ")),
          std::pair(operand, 0)};
}

}  // namespace ulpine
