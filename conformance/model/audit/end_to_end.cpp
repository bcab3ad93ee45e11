#include "conformance/model/audit/end_to_end.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/ops/catalogue.h"
#include "conformance/oracle/sampling.h"
#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

std::string describePosition(std::size_t position, const Baseline& baseline) {
  const bool prefill = position < baseline.appends().front().count;
  return fmt::format("token {}, in {}", position, prefill ? "the prefill" : "a cached decode step");
}

/// For logits that are wrong though every op was within its bound.
std::string guessCause(double rms, Baseline& baseline, const Profile& profile) {
  const char* wiring =
      "each op passes alone, so data goes wrong between ops (a missing barrier, a stray write, a "
      "stale buffer)";
  for (const char* looser : {"rounding=directed", "multiplicands=tf32", "multiplicands=bf16"}) {
    if (!(rms <= mostYardsticks * baseline.yardstick(profile.with(looser)))) continue;
    return fmt::format("{}, or precision is lost: --profile {} would pass", wiring, looser);
  }
  return wiring;
}

/// The exact gate, on a sampler's token alone.
Measurement judgeToken(Token token, const std::vector<std::uint64_t>& allowed) {
  Case draw = caseOf({"sample_top_k", Type::f32, {1, 1}, {1}});
  draw["token"].set(0, token);
  return judge(draw, {{.allowed = {0}}, {.allowed = allowed}}, draw.operands, Profile());
}

}  // namespace

Transcript runText(Decoder& decoder, const Baseline& baseline) {
  Transcript run;
  decoder.seed(baseline.seed());
  for (const Stretch stretch : baseline.appends()) {
    decoder.append(baseline.tokens(stretch));
    // The last row alone, as the sampler gets it: its bits may depend on the rows beside it.
    baseline.measure(decoder, {stretch.first, stretch.count - 1}, run.errors);
    baseline.measure(decoder, {stretch.end() - 1, 1}, run.errors);
    // No sampler owes an answer to scores that are not numbers.
    if (!std::isfinite(pooledRms(run.errors))) break;
    run.draws.push_back(decoder.sample({}));
  }
  return run;
}

void judgeLogits(const Transcript& run, Baseline& baseline, const Profile& profile,
                 const std::string& firstFault, Result& result) {
  const double rms = pooledRms(run.errors), yardstick = baseline.yardstick(profile);
  if (!std::isfinite(yardstick)) return result.skip("this model overflows f32");
  const double ratio = rms == 0 ? 0 : rms / yardstick;
  Measurement measurement{.ofBound = ratio / mostYardsticks,
                          .evidence = run.errors.size() * baseline.model().sizes.vocabulary};
  for (const RowError& row : run.errors) measurement.maxUlp = worse(measurement.maxUlp, row.ulps);
  const std::string figures = fmt::format("RMS error {:.3g}, {:.3g}× the yardstick's (limit {}×)",
                                          rms, ratio, mostYardsticks);
  if (ratio <= mostYardsticks) {
    result.notes.push_back(figures);
    return result.add(measurement);
  }
  measurement.fault = {Gate::precision, "logits", figures};
  result.add(measurement);
  const auto first = std::ranges::find_if(
      run.errors, [&](const RowError& row) { return !(row.rms <= mostYardsticks * yardstick); });
  result.failure = {*measurement.fault, describePosition(first - run.errors.begin(), baseline),
                    firstFault.empty() ? guessCause(rms, baseline, profile) : firstFault};
}

// δ is the error measured in that position's logits.
void judgeDraws(const Transcript& run, const Baseline& baseline, const Profile& profile,
                Result& result) {
  const Sampling sampling;
  std::uint64_t state = baseline.seed();
  for (std::size_t i = 0; i < baseline.appends().size(); ++i) {
    if (i >= run.draws.size()) {
      result.skip("the logits are not finite");
      continue;
    }
    const std::size_t position = baseline.appends()[i].end() - 1;
    const auto allowed =
        allowedTokens(baseline.logits(position), sampling.topK, float(sampling.temperature), state,
                      profile, run.errors[position].largest);
    state = reference::splitMix(state).first;
    const Measurement measurement = judgeToken(run.draws[i], allowed);
    result.add(measurement);
    if (measurement.fault && !result.failure) {
      result.failure = {*measurement.fault, describePosition(position, baseline)};
    }
  }
}

}  // namespace ulpine
