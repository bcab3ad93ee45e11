#include "conformance/report/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace ulpine {
namespace {

using Json = nlohmann::ordered_json;

Json figure(double x) {
  return std::isnan(x) ? Json("nan") : std::isinf(x) ? Json("inf") : Json(x);
}

/// Four digits are all that a comparison needs.
Json briefly(double x) {
  return figure(std::isfinite(x) ? std::stod(fmt::format("{:.4g}", x > 1e-300 ? x : 0)) : x);
}

std::string oneLine(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json toJson(const Result& result) {
  Json json{{"backend", result.backend},
            {"op", result.op},
            {"type", nameOf(result.type)},
            {"verdict", result.verdictName()},
            {"cases", result.cases},
            {"failed_cases", result.failedCases},
            {"skipped_cases", result.skippedCases},
            {"max_ulp", figure(result.maxUlp)},
            {"of_bound", figure(result.ofBound)},
            {"bound", result.bound},
            {"device", result.device.name},
            {"driver", result.device.driver},
            {"profile", result.device.profile},
            {"oracle", nameOf(result.oracle)}};
  if (result.closeCalls != 0) json["close_calls"] = result.closeCalls;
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
  Json& cases = json["each_case"] = Json::array();
  for (const CaseRecord& record : result.records) {
    cases.push_back({record.id, briefly(record.ofBound),
                     record.ofTypical ? briefly(*record.ofTypical) : Json(), record.hash});
  }
  return json;
}

}  // namespace

std::string toJson(const Report& report) {
  Json json{{"format", reportFormat},  {"verdict", report.verdictName()}, {"seed", report.seed},
            {"bounds", boundsVersion}, {"effort", report.effort},         {"suite", report.suite},
            {"shard", "1/1"},          {"not_run", Json::array()}};

  for (const auto& [what, why, asked] : report.omissions) {
    json["not_run"].push_back({{"what", what}, {"why", why}, {"asked", asked}});
  }
  // A result to a line, so that a stored baseline is small and its history readable.
  std::string text = oneLine(json);
  text.back() = ',';
  text += "\"results\":[";
  for (const Result& result : report.results)
    text += (&result == report.results.data() ? "\n" : ",\n") + oneLine(toJson(result));
  return text + "\n]}\n";
}

}  // namespace ulpine
