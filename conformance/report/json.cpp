#include "conformance/report/json.h"

#include <nlohmann/json.hpp>

namespace ulpine {
namespace {

using Json = nlohmann::ordered_json;

Json figure(double x) {
  return std::isnan(x) ? Json("nan") : std::isinf(x) ? Json("inf") : Json(x);
}

const char* nameOf(Verdict verdict, const char* neither) {
  return verdict == Verdict::pass ? "pass" : verdict == Verdict::fail ? "fail" : neither;
}

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json toJson(const Result& result) {
  Json json{{"backend", result.backend},
            {"op", result.op},
            {"type", nameOf(result.type)},
            {"verdict", nameOf(result.verdict(), "skipped")},
            {"cases", result.cases},
            {"failed_cases", result.failedCases},
            {"skipped_cases", result.skippedCases},
            {"max_ulp", figure(result.maxUlp)},
            {"of_bound", figure(result.ofBound)},
            {"bound", result.bound},
            {"device", result.device.name},
            {"driver", result.device.driver},
            {"profile", result.device.profile}};
  if (!result.model.empty()) json["model"] = result.model;
  if (result.ofTypical) json["of_typical"] = figure(*result.ofTypical);
  if (result.claim.maxUlp > 0) json["claimed_ulp"] = result.claim.maxUlp;
  if (result.repeatable) json["repeatable"] = *result.repeatable;
  if (result.batchInvariant) json["batch_invariant"] = *result.batchInvariant;
  if (!result.restrictions.empty()) json["restrictions"] = result.restrictions;
  if (!result.notes.empty()) json["notes"] = result.notes;
  if (result.skippedCases != 0) json["reason"] = result.skipReason;
  if (const auto& failure = result.failure) {
    json.update(Json{{"gate", nameOf(failure->fault.gate)},
                     {"case", failure->smallestCase},
                     {"element", failure->fault.where},
                     {"detail", failure->fault.what},
                     {"cause", textOrNull(failure->cause)},
                     {"cause_kind", textOrNull(failure->causeKind)},
                     {"weakest_profile", textOrNull(failure->weakestProfile)},
                     {"replay", textOrNull(failure->replay)}});
  }
  return json;
}

}  // namespace

std::string toJson(const Report& report) {
  Json json{{"format", reportFormat},  {"verdict", nameOf(report.verdict(), "incomplete")},
            {"seed", report.seed},     {"bounds", boundsVersion},
            {"effort", report.effort}, {"results", Json::array()},
            {"not_run", Json::array()}};
  for (const Result& result : report.results) json["results"].push_back(toJson(result));
  for (const auto& [what, why, asked] : report.omissions) {
    json["not_run"].push_back({{"what", what}, {"why", why}, {"asked", asked}});
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ulpine
