// What every backend's run of one text is compared with. It is computed once.
#pragma once

#include <map>
#include <vector>

#include "conformance/model/decoder.h"
#include "conformance/model/model.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// Positions [first, first + count) of a text.
struct Stretch {
  std::size_t first, count;

  std::size_t end() const { return first + count; }
  /// In parts whose logits take little memory.
  std::vector<Stretch> chunks() const;
};

/// How far one position's logits are from the oracle's.
struct RowError {
  double rms, largest;
  double ulps;  ///< `largest`, in f32 ULPs of the row's largest logit.
};

double pooledRms(std::span<const RowError> rows);

/// The one with fewer significant bits.
Precision narrower(Precision a, Precision b);

class Baseline {
 public:
  /// The oracle continues the prompt by `steps` tokens, or more if it is short, as far as the
  /// context allows. The last `steps` tokens of that text are the decode steps.
  Baseline(const Model& model, std::vector<Token> prompt, std::size_t steps, std::uint64_t seed);

  /// In f32, as a backend gets it.
  const Model& model() const { return model_; }
  std::uint64_t seed() const { return seed_; }
  std::size_t length() const { return text_.size(); }
  /// The prefill, then each decode step.
  const std::vector<Stretch>& appends() const { return appends_; }
  std::span<const Token> tokens(Stretch stretch) const;
  std::span<const double> logits(std::size_t position) const;

  /// Appends to `errors` those of an f32 `decoder` over `stretch`.
  void measure(Decoder& decoder, Stretch stretch, std::vector<RowError>& errors) const;
  /// The pooled RMS error of an honest f32 run that admits to `profile`.
  double yardstick(const Profile& profile);

 private:
  double yardstickRun(Precision multiplicands);

  Model model_;
  std::uint64_t seed_;
  std::vector<Token> text_;
  std::vector<Stretch> appends_;
  std::vector<double> logits_;  // [length, vocabulary]
  std::map<Precision, double> yardsticks_;
};

}  // namespace ulpine
