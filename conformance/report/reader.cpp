#include "conformance/report/reader.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "conformance/errors.h"
#include "conformance/files/json.h"
#include "conformance/files/keys.h"
#include "conformance/report/json.h"
#include "conformance/report/sweep.h"

namespace ulpine {
namespace {

using nlohmann::json;

double figure(const json& value) {
  if (value == "nan") return std::numeric_limits<double>::quiet_NaN();
  return value == "inf" ? infinity : value == "-inf" ? -infinity : value.get<double>();
}

std::optional<double> figureIfAny(const json& value) {
  return value.is_null() ? std::nullopt : std::optional(figure(value));
}

/// Empty for a key that is absent or null.
std::string text(const json& object, const char* key) {
  const json value = object.value(key, json());
  return value.is_null() ? "" : value.get<std::string>();
}

std::uint32_t bitsOf(const json& input) { return std::stoul(text(input, "bits"), nullptr, 16); }

Errors errorsOf(const json& stored) {
  Errors errors{stored.at("inputs")};
  if (const json& worst = stored.at("worst"); !worst.is_null()) {
    errors.worst = {bitsOf(worst), figure(worst.at("got")), figure(worst.at("binary64_ulp")),
                    figure(worst.at("expected")), figure(worst.at("ulp"))};
  }
  return errors;
}

Sweep sweepOf(const json& stored) {
  refuseUnknownKeys(stored, {"stopped_at", "normal", "below_normal", "special", "wrong", "curve"});
  if (stored.contains("stopped_at"))
    return {.stoppedAt = stored["stopped_at"].get<std::uint32_t>()};
  Sweep sweep{errorsOf(stored.at("normal")), errorsOf(stored.at("below_normal")),
              stored.at("normal").at("correctly_rounded")};
  refuseUnknownKeys(stored.at("special"), {specialNames.begin(), specialNames.end()});
  for (std::size_t i = 0; i < specialNames.size(); ++i) {
    const json one = stored.at("special").value(specialNames[i], json());
    if (one.is_null()) continue;
    sweep.special[i] = {one.at("inputs"), bitsOf(one), one.at("unexpected"), one.at("detail")};
  }
  for (const json& point : stored.at("curve"))
    sweep.curve.push_back(
        {point.at(0), figureIfAny(point.at(1)), figure(point.at(2)), point.at(3)});
  if (const json wrong = stored.value("wrong", json()); !wrong.is_null()) {
    sweep.wrong = {bitsOf(wrong), figure(wrong.at("of_limit"))};
    sweep.uncounted = wrong.at("more_than_counted");
  }
  return sweep;
}

Failure failureOf(const json& stored) {
  auto gate = Gate::bound;
  while (gate != Gate::claim && nameOf(gate) != text(stored, "gate")) gate = Gate(int(gate) + 1);
  return {{gate, text(stored, "element"), text(stored, "detail")},
          text(stored, "case"),
          text(stored, "cause"),
          text(stored, "replay"),
          text(stored, "cause_kind"),
          text(stored, "weakest_profile")};
}

CaseRecord recordOf(const json& stored) {
  CaseRecord record{stored.at(0), figure(stored.at(1)), figureIfAny(stored.at(2)), stored.at(3)};
  if (stored.size() > 4) {
    record.failed = stored[4];
    record.sizes = stored.at(5).get<Sizes>();
  }
  return record;
}

Result resultOf(const json& stored) {
  refuseUnknownKeys(stored, {"backend",       "op",
                             "type",          "verdict",
                             "cases",         "failed_cases",
                             "skipped_cases", "max_ulp",
                             "of_bound",      "bound",
                             "device",        "driver",
                             "profile",       "oracle",
                             "close_calls",   "model",
                             "of_typical",    "claimed_ulp",
                             "repeatable",    "batch_invariant",
                             "restrictions",  "notes",
                             "reason",        "gate",
                             "case",          "element",
                             "detail",        "cause",
                             "cause_kind",    "weakest_profile",
                             "replay",        "sweep",
                             "each_case"});
  Result result;
  result.backend = stored.at("backend");
  result.device = {stored.at("device"), stored.at("driver"), stored.at("profile")};
  result.op = stored.at("op");
  result.type = storageTypeNamed(text(stored, "type"));
  result.model = text(stored, "model");
  result.bound = stored.at("bound");
  result.claim.maxUlp = stored.value("claimed_ulp", 0.0);
  if (stored.contains("oracle")) result.oracle = oracleNamed(text(stored, "oracle"));
  result.cases = stored.at("cases");
  result.failedCases = stored.at("failed_cases");
  result.skippedCases = stored.at("skipped_cases");
  result.skipReason = text(stored, "reason");
  result.maxUlp = figure(stored.at("max_ulp"));
  result.ofBound = figure(stored.at("of_bound"));
  result.ofTypical = figureIfAny(stored.value("of_typical", json()));
  result.evidence = stored.at("verdict") != "skipped";  // Only whether there is any matters.
  result.closeCalls = stored.value("close_calls", std::size_t());
  if (stored.contains("repeatable")) result.repeatable = stored["repeatable"].get<bool>();
  if (stored.contains("batch_invariant"))
    result.batchInvariant = stored["batch_invariant"].get<bool>();
  result.notes = stored.value("notes", result.notes);
  result.restrictions = stored.value("restrictions", result.restrictions);
  if (stored.contains("gate")) result.failure = failureOf(stored);
  for (const json& record : stored.at("each_case")) result.records.push_back(recordOf(record));
  if (stored.contains("sweep"))
    result.sweep = std::make_shared<const Sweep>(sweepOf(stored["sweep"]));
  if (stored.at("verdict") != result.verdictName())
    throw InputError(fmt::format("the verdict on {} contradicts its counts", result.op));
  return result;
}

}  // namespace

StoredReport readReport(const std::filesystem::path& path) {
  const json file = readJson(path);
  try {
    requireFormat(file, reportFormat);
    refuseUnknownKeys(file, {"format", "verdict", "seed", "bounds", "effort", "suite", "shard",
                             "origin", "not_run", "results"});
    Report report{.seed = file.at("seed"),
                  .effort = file.at("effort"),
                  .suite = file.at("suite"),
                  .shard = Shard::parse(text(file, "shard"))};
    report.origin = file.value("origin", report.origin);
    for (const json& one : file.at("not_run"))
      report.omissions.push_back({one.at("what"), one.at("why"), one.at("asked")});
    for (const json& result : file.at("results")) report.results.push_back(resultOf(result));
    return {path, file.at("bounds"), std::move(report)};
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot use the report {}: {}", path.string(), error.what()));
  }
}

}  // namespace ulpine
