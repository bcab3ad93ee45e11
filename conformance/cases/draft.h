// A case whose inputs are being filled in.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "conformance/cases/case.h"
#include "conformance/cases/random.h"

namespace ulpine {

/// The magnitudes of non-zero inputs: 2⁻⁴⁰ to 2²⁰, narrowed to the normal numbers of the storage
/// type and of every format that the profile declares.
struct Domain {
  Domain(Type storage, const Profile& profile);
  double smallest = 0x1p-40, largest = 0x1p20;
};

/// All that is needed to make a case again.
struct Recipe {
  Sizes sizes;
  std::size_t family = 0;
  std::uint64_t valueSeed = 0, scalarSeed = 0;
};

Case makeCase(const Op& op, Type type, const Domain& domain, const Recipe& recipe);

/// Inputs start as zeros in binary64, and scalars as draws from their ranges. When the family is
/// done, finite non-zero values of the storage type are clamped into the domain and rounded.
class Draft {
 public:
  Draft(const Op& op, Type type, const Domain& domain, const Recipe& recipe);

  Random random;
  const Domain domain;
  /// Cleared by a family whose values lie outside the general domain on purpose.
  bool clamped = true;

  const Op& op() const { return *case_.op; }
  Type type() const { return case_.call.type; }
  std::size_t size(std::string_view name) const { return case_.size(name); }
  double scalar(std::string_view name) const { return case_.scalar(name); }
  void setScalar(std::string_view name, double value);

  /// The values of an operand that is read.
  std::span<double> operator[](std::string_view name);
  /// Sets a u64 operand, which binary64 cannot hold.
  void setWord(std::string_view name, std::uint64_t word);

  /// The first operand, which is the one that most ops are about.
  std::span<double> main() { return values_.front(); }
  /// The first operand, cut along its last axis.
  std::vector<std::span<double>> rows();
  /// Every operand that is read and is of the storage type.
  std::vector<std::span<double>> inputs();
  /// Sets every element of `inputs`.
  void fill(const std::function<double()>& next);
  /// `value` as it will be stored.
  double stored(double value) const;
  /// For elements that the op must not use: NaN, an infinity or a large number.
  double poison();

  Case finish() &&;

 private:
  double clamp(double value) const;

  Case case_;
  std::vector<std::vector<double>> values_;
};

}  // namespace ulpine
