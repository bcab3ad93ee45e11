#include "conformance/judge/sweep/band.h"

#include <algorithm>

#include "conformance/judge/sweep/examiner.h"
#include "conformance/judge/sweep/screen.h"

namespace ulpine {
namespace {

/// A bound varies by far less than this between two nodes, or steps to a level that a node shows.
constexpr double boundMargin = 0.98;
/// Outside the domain, the gates may refuse a result from this many ULPs on, whatever its bound.
constexpr double specialUlps = 4;

/// The elements of an f32 band after `start`, up to and with the fifth node.
class Run {
 public:
  Run(const Standard& standard, const Band& band, const Tensor& y, std::size_t start,
      std::span<const Estimate, 5> nodes, Examiner& examiner)
      : standard_(standard),
        first_(start + 1),
        got_(y.view<float>().subspan(first_).first<runLength>()),
        nodes_(nodes),
        examiner_(examiner) {
    const auto kindAt = [&](std::size_t node) {
      const double x = valueOfBits(band.type, band.bits(start + node * nodeSpacing));
      return examiner.kindOf(x, nodes[node].value);
    };
    kind_ = kindAt(0);
    for (std::size_t node = 1; node < nodes.size(); ++node)
      uniform_ = uniform_ && kindAt(node) == kind_;
  }

  void examine(Screening& scratch) {
    if (uniform_ && kind_.size == Kind::Size::other && !kind_.special) return;
    if (uniform_ && (kind_.size == Kind::Size::other ? screenNotFinite() : screenFinite(scratch)))
      return;
    for (std::size_t i = 0; i < runLength; ++i) examiner_.examine(first_ + i);
  }

 private:
  /// Only the one right answer, NaN or an infinity, goes unjudged.
  bool screenNotFinite() {
    const auto answer = float(nodes_.front().value);
    if (std::isfinite(answer) || std::isfinite(float(nodes_.back().value))) return false;
    examiner_.count(kind_, runLength, 0);
    if (examiner_.hasEnoughOf(kind_)) return true;
    unsigned equal = 0;
    for (const float got : got_) equal += got == answer;
    for (std::size_t i = 0; i < runLength && equal != runLength; ++i) {
      if (std::isnan(answer) ? !std::isnan(got_[i]) : got_[i] != answer)
        examiner_.suspect(first_ + i);
    }
    return true;
  }

  /// False if the quartic cannot stand in for the oracle here.
  bool screenFinite(Screening& found) {
    const Format f32 = formatOf(Type::f32);
    const double ulp = f32.ulp(nodes_.front().value);
    double limit = kind_.special ? specialUlps * ulp : infinity;
    if (standard_.claim.maxUlp > 0 && kind_.size == Kind::Size::normal)
      limit = std::min(limit, standard_.claim.maxUlp * ulp);
    std::array<double, 5> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = nodes_[i].value;
      if (f32.ulp(values[i]) != ulp || !(nodes_[i].bound >= 0)) return false;
      limit = std::min(limit, boundMargin * nodes_[i].bound);
    }
    const Quartic quartic(values);
    const double slack = quartic.doubt + 2 * oracleDoubt * ulp;
    if (!(slack < ulp / 16)) return false;

    screen(quartic, slack, got_, found);
    const std::size_t undecided = kind_.size == Kind::Size::normal ? found.undecidedCount : 0;
    examiner_.count(kind_, runLength - undecided, found.rounded);
    for (std::size_t i = 0; i < undecided; ++i) examiner_.examine(first_ + found.undecided[i]);
    examiner_.suspect(first_ + found.worst);
    const double safe = limit - slack;
    if ((found.errors[found.worst] < safe && !kind_.special) || examiner_.hasEnoughOf(kind_))
      return true;
    for (std::size_t i = 0; i < runLength; ++i) {
      const bool wrongZero =
          kind_.special && got_[i] == 0 && std::signbit(got_[i]) != std::signbit(values.front());
      if (!(found.errors[i] < safe) || wrongZero) examiner_.suspect(first_ + i);
    }
    return true;
  }

  const Standard& standard_;
  std::size_t first_;
  std::span<const float, runLength> got_;
  std::span<const Estimate, 5> nodes_;
  Examiner& examiner_;
  Kind kind_{};
  bool uniform_ = true;
};

template <class Word>
void fillWith(const Band band, std::span<Word> x) {
  const std::size_t size = band.size();
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) x[i] = Word(band.bits(i));
  std::ranges::fill(x.subspan(size), x[size - 1]);
}

}  // namespace

void Band::fill(Tensor& x) const {
  if (type == Type::f32) return fillWith(*this, x.edit<std::uint32_t>());
  fillWith(*this, x.edit<std::uint16_t>());
}

Case caseOfBits(const Op& op, Type type, std::span<const std::uint32_t> bits) {
  Case testCase(op, {op.name, type, {bits.size()}});
  Tensor& x = testCase.operands.front();
  if (type == Type::f32) {
    std::ranges::copy(bits, x.edit<std::uint32_t>().begin());
  } else {
    std::ranges::copy(bits, x.edit<std::uint16_t>().begin());
  }
  return testCase;
}

Result judgeBand(const Standard& standard, const Band& band, const Tensor& y, Screen screen) {
  const bool screened =
      screen == Screen::on && band.type == Type::f32 && band.stride <= widestScreenedStride;
  const std::size_t runs = screened ? (band.size() - 1) / runLength : 0;
  Examiner examiner(standard, band, y);
  std::vector<std::size_t> nodes(4 * runs + 1);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = i * nodeSpacing;
  const std::vector<Estimate> estimates = examiner.estimate(nodes);

  examiner.examine(0);
  Screening scratch;
  for (std::size_t run = 0; run < runs; ++run) {
    Run(standard, band, y, run * runLength, std::span(estimates).subspan(4 * run).first<5>(),
        examiner)
        .examine(scratch);
  }
  for (std::size_t i = runs * runLength + 1; i < band.size(); ++i) examiner.examine(i);
  return std::move(examiner).finish();
}

}  // namespace ulpine
