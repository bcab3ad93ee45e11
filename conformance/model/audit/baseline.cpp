#include "conformance/model/audit/baseline.h"

#include <algorithm>
#include <cmath>

#include "conformance/judge/verdict/gates.h"
#include "conformance/model/calls.h"
#include "conformance/model/reference_decoder.h"

namespace ulpine {
namespace {

/// A trained model's logits share much of their error along a row, so a position is worth little
/// more than one sample, and the ratio of two RMS errors is steady only over several.
constexpr std::size_t fewestPositions = 16;

RowError compareRow(std::span<const float> got, std::span<const double> expected) {
  double squares = 0, largest = 0, scale = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = std::abs(got[i] - expected[i]);
    squares += error * error;
    largest = worse(largest, error);
    scale = std::max(scale, std::abs(expected[i]));
  }
  return {std::sqrt(squares / double(got.size())), largest,
          largest / formatOf(Type::f32).ulp(scale)};
}

/// σ of a sum of `count` independent terms of size 1, whose partial sums have a mean square of
/// count/2.
double typicalSumError(double count, const Profile& profile) {
  return profile.accumulation() * std::sqrt(count * count / 2 + count) +
         profile.drift(count) * std::sqrt(count / 2);
}

}  // namespace

std::vector<Stretch> Stretch::chunks() const {
  std::vector<Stretch> parts;
  for (std::size_t at = first; at < end(); at += Gpt2Calls::headRows) {
    parts.push_back({at, std::min(Gpt2Calls::headRows, end() - at)});
  }
  return parts;
}

Precision narrower(Precision a, Precision b) {
  return formatOf(b).precision < formatOf(a).precision ? b : a;
}

double pooledRms(std::span<const RowError> rows) {
  double squares = 0;
  for (const RowError& row : rows) squares += row.rms * row.rms;
  return std::sqrt(squares / double(rows.size()));
}

Baseline::Baseline(const Model& model, std::vector<Token> prompt, std::size_t steps,
                   std::uint64_t seed)
    : model_(model.as(Type::f32)), seed_(seed), text_(std::move(prompt)) {
  const std::size_t length =
      std::min(std::max(text_.size() + steps, fewestPositions), model_.sizes.context);
  const std::unique_ptr<Decoder> oracle = oracleDecoder(model_);
  oracle->seed(seed);
  oracle->append(text_);
  while (text_.size() < length) oracle->append({&text_.emplace_back(oracle->sample({})), 1});

  logits_.reserve(length * model_.sizes.vocabulary);
  for (const auto [first, count] : Stretch{0, length}.chunks()) {
    const Tensor rows = oracle->logits(first, count);
    logits_.insert(logits_.end(), rows.view<double>().begin(), rows.view<double>().end());
  }
  appends_.push_back({0, length - std::min(steps, length - 1)});
  while (appends_.back().end() < length) appends_.push_back({appends_.back().end(), 1});
}

std::span<const Token> Baseline::tokens(Stretch stretch) const {
  return std::span(text_).subspan(stretch.first, stretch.count);
}

std::span<const double> Baseline::logits(std::size_t position) const {
  return std::span(logits_).subspan(position * model_.sizes.vocabulary, model_.sizes.vocabulary);
}

void Baseline::measure(Decoder& decoder, Stretch stretch, std::vector<RowError>& errors) const {
  const std::size_t n = model_.sizes.vocabulary;
  for (const auto [first, count] : stretch.chunks()) {
    const Tensor rows = decoder.logits(first, count);
    for (std::size_t i = 0; i < count; ++i) {
      errors.push_back(compareRow(rows.view<float>().subspan(i * n, n), logits(first + i)));
    }
  }
}

// The run can narrow multiplicands, attention's weights among them, but its sums are always f32
// to nearest. Other sums add error in proportion to the σ of the model's longest one.
double Baseline::yardstick(const Profile& profile) {
  const Precision narrowest = narrower(profile.multiplicands, profile.probabilities);
  const auto terms = double(std::max(model_.sizes.width, model_.sizes.hidden));
  const double widening = typicalSumError(terms, profile) / typicalSumError(terms, Profile());
  return yardstickRun(narrowest) + (widening - 1) * yardstickRun(Precision::f32);
}

double Baseline::yardstickRun(Precision multiplicands) {
  if (yardsticks_.contains(multiplicands)) return yardsticks_[multiplicands];
  // A profile lets hardware narrow by truncation, whose errors do not cancel.
  std::function truncate = [format = formatOf(multiplicands)](std::span<float> values) {
    for (float& x : values) {
      const double spacing = format.ulp(x);
      x = float(std::trunc(x / spacing) * spacing);
    }
  };
  const auto decoder =
      yardstickDecoder(model_, multiplicands == Precision::f32 ? nullptr : truncate);
  decoder->append(text_);
  std::vector<RowError> errors;
  measure(*decoder, {0, length()}, errors);
  return yardsticks_[multiplicands] = pooledRms(errors);
}

}  // namespace ulpine
