// The gates on a whole run: its logits, and the tokens that it draws.
#pragma once

#include "conformance/judge/result.h"
#include "conformance/model/audit/baseline.h"

namespace ulpine {

/// How many times the yardstick's RMS error a backend's logits may have.
inline constexpr double mostYardsticks = 4;

/// What a backend made of the baseline's text.
struct Transcript {
  std::vector<RowError> errors;  ///< For each position.
  std::vector<Token> draws;      ///< After each append.
};

Transcript runText(Decoder& decoder, const Baseline& baseline);

/// Each adds its cases, and any failure, to `result`. `firstFault` is the first op that failed by
/// itself, or empty.
void judgeLogits(const Transcript& run, Baseline& baseline, const Profile& profile,
                 const std::string& firstFault, Result& result);
void judgeDraws(const Transcript& run, const Baseline& baseline, const Profile& profile,
                Result& result);

}  // namespace ulpine
