#include "conformance/report/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "conformance/judge/sweep/record.h"

namespace ulpine {
namespace {

using Json = nlohmann::ordered_json;

Json figure(double x) {
  return std::isnan(x) ? Json("nan") : std::isinf(x) ? Json(x < 0 ? "-inf" : "inf") : Json(x);
}

/// Four digits are all that a comparison needs.
Json briefly(double x) {
  return figure(std::isfinite(x) ? std::stod(fmt::format("{:.4g}", x > 1e-300 ? x : 0)) : x);
}

std::string oneLine(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// The form of a case's figures. A shard keeps every digit, for the merged report's plots.
using Digits = Json (*)(double);

Json inputJson(Type type, std::uint32_t bits) {
  return {{"x", figure(valueOfBits(type, bits))},
          {"bits", fmt::format("0x{:0{}x}", bits, 2 * bytesOf(type))}};
}

Json toJson(Type type, const Errors& errors) {
  Json worst;
  if (const auto& sample = errors.worst) {
    worst = inputJson(type, sample->bits);
    worst["got"] = figure(sample->got);
    worst["expected"] = figure(sample->exactValue);
    worst["ulp"] = figure(sample->exactUlps);
    worst["binary64_ulp"] = figure(sample->ulps);
  }
  return {{"inputs", errors.inputs}, {"worst", worst}};
}

Json toJson(Type type, const Sweep& sweep, Digits digits) {
  if (sweep.stoppedAt) return {{"stopped_at", *sweep.stoppedAt}};
  Json json{{"normal", toJson(type, sweep.normal)},
            {"below_normal", toJson(type, sweep.belowNormal)},
            {"special", Json::object()}};
  json["normal"]["correctly_rounded"] = sweep.rounded;
  for (std::size_t i = 0; i < sweep.special.size(); ++i) {
    const auto& [inputs, bits, unexpected, what] = sweep.special[i];
    if (inputs == 0) continue;
    Json& one = json["special"][specialNames[i]] = inputJson(type, bits);
    one["inputs"] = inputs;
    one["unexpected"] = unexpected;
    one["detail"] = what;
  }
  if (sweep.wrong) {
    Json& wrong = json["wrong"] = inputJson(type, sweep.wrong->bits);
    wrong["of_limit"] = figure(sweep.wrong->excess);
    wrong["more_than_counted"] = sweep.uncounted;
  }
  Json& curve = json["curve"] = Json::array();
  for (const auto& [band, ulps, ofBound, failed] : sweep.curve)
    curve.push_back({band, ulps ? digits(*ulps) : Json(), digits(ofBound), failed});
  return json;
}

Json toJson(const simulator::Finding& finding) {
  const auto orNull = [](const auto& number) { return number ? Json(*number) : Json(); };
  Json events = Json::array();
  for (const auto& [action, workgroup, invocation, source] : finding.events) {
    events.push_back({{"action", action},
                      {"workgroup", orNull(workgroup)},
                      {"invocation", orNull(invocation)},
                      {"source", textOrNull(source)}});
  }
  return {{"kind", finding.kind}, {"variable", textOrNull(finding.variable)}, {"events", events}};
}

Json toJson(const Result& result, bool inShard) {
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
  if (!result.definition.isPlain()) json["definition"] = ulpine::toJson(result.definition);
  if (!result.sweep) json["of_limit"] = figure(result.ofLimit);
  for (const auto& [size, largest, resolution] : result.reach)
    json["reach"].push_back(
        {{"size", size}, {"largest", largest}, {"resolution", briefly(resolution)}});
  if (result.roundsOnce) json["rounds_once"] = *result.roundsOnce;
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
    if (failure->fault.finding) json["finding"] = toJson(*failure->fault.finding);
  }
  if (const auto& coverage = result.coverage) {
    json["simulated"] = {{"checks", coverage->checks}, {"subgroup_sizes", coverage->subgroupSizes}};
  }
  const Digits digits = inShard ? figure : briefly;
  if (result.sweep) json["sweep"] = toJson(result.type, *result.sweep, digits);
  Json& cases = json["each_case"] = Json::array();
  for (const CaseRecord& record : result.records) {
    cases.push_back({record.id, digits(record.ofBound),
                     record.ofTypical ? digits(*record.ofTypical) : Json(), record.hash});
    if (inShard) cases.back().insert(cases.back().end(), {record.failed, record.sizes});
  }
  return json;
}

}  // namespace

std::string toJson(const Report& report) {
  Json json{{"format", reportFormat},       {"verdict", report.verdictName()},
            {"seed", report.seed},          {"bounds", report.bounds},
            {"effort", report.effort},      {"suite", report.suite},
            {"shard", report.shard.name()}, {"not_run", Json::array()}};
  const bool inShard = !report.origin.empty();
  if (!report.revision.empty()) json["revision"] = report.revision;
  if (inShard) json["origin"] = report.origin;
  for (const auto& [what, why, asked] : report.omissions) {
    json["not_run"].push_back({{"what", what}, {"why", why}, {"asked", asked}});
  }
  // A result to a line, so that a stored baseline is small and its history readable.
  std::string text = oneLine(json);
  text.back() = ',';
  text += "\"results\":[";
  for (const Result& result : report.results)
    text += (&result == report.results.data() ? "\n" : ",\n") + oneLine(toJson(result, inShard));
  return text + "\n]}\n";
}

}  // namespace ulpine
