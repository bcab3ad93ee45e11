#include "conformance/cases/view_plan.h"

#include <fmt/core.h>
#include <algorithm>

namespace ulpine {
namespace {

/// A stride shows only along an axis that is longer than 1, and a swap only where two differ.
std::optional<Sizes> smallRaggedShape(const Op& op, const ShapeSpace& shapes) {
  for (const std::uint64_t spread : {3, 2, 1}) {
    Sizes sizes;
    for (const Size& size : op.sizes) {
      const std::uint64_t wanted = size.isExtent ? 2 + sizes.size() % spread : size.least + 1;
      sizes.push_back(std::clamp(wanted, size.least, size.most));
    }
    op.reconcile(sizes);
    if (std::optional<Sizes> met = shapes.nearest(sizes)) return met;
  }
  return std::nullopt;
}

}  // namespace

void addViews(Plan& plan, const Op& op, const ShapeSpace& shapes, std::span<const Freedom> strided,
              std::uint64_t seed, Effort effort) {
  // A kernel may have a path of its own for large or round shapes, so the plan's are used too.
  std::vector<PlannedCase> bases;
  for (const PlannedCase& planned : plan.cases) {
    if (!planned.layout.spread && !planned.optional && op.isTelling(planned.recipe.family))
      bases.push_back(planned);
  }
  if (bases.empty() || std::ranges::count(strided, Freedom()) == std::ssize(strided)) return;
  const auto workOf = [&](const PlannedCase& planned) { return op.work(planned.recipe.sizes); };
  std::ranges::stable_sort(bases, {}, workOf);
  PlannedCase small = bases.front();
  if (const auto sizes = smallRaggedShape(op, shapes); sizes && !op.hasOneShape()) {
    small.recipe = {*sizes, 0, seed, seed, shapes.alternativeAt(*sizes, seed)};
  }

  Random random(seed, op.name + " views");
  std::vector<PlannedCase> added;
  double room = effort == Effort::quick ? 0x1p21 : effort == Effort::normal ? 0x1p24 : 0x1p28;
  const auto add = [&](PlannedCase planned, Arrangements arrangements) {
    // Wide gaps between very many short rows would cost far more than the case does.
    for (std::size_t i = 0; i < arrangements.size(); ++i) {
      const Operand& operand = op.operands[i];
      const double reach = arrangements[i].reachOver(operand.shapeAt(planned.recipe.sizes),
                                                     operand.typeUnder(Type::f32));
      if (reach > 0x1p20 + 4 * workOf(planned)) arrangements[i].padding.clear();
    }
    planned.repeated = false;
    planned.recipe.valueSeed = random.word();
    for (const Arrangement& one : arrangements) planned.recipe.repeated.push_back(one.broadcast);
    planned.layout.arrangements = std::move(arrangements);
    room -= workOf(planned) + 0x1p11;
    added.push_back(std::move(planned));
  };
  std::vector<Arrangements> alone;
  for (std::size_t i = 0; i < strided.size(); ++i) {
    for (const Arrangement& one : simpleArrangements(op, i, strided[i]))
      alone.emplace_back(strided.size())[i] = one;
  }
  if (double(alone.size()) * workOf(small) <= room) {
    for (const Arrangements& arrangements : alone) add(small, arrangements);
  } else {
    plan.notes.push_back(fmt::format(
        "even its least case is large{}, so it met a few mixed views, and not each kind alone",
        effort == Effort::thorough ? "" : " without --thorough"));
  }
  const int rounds = effort == Effort::quick ? 12 : effort == Effort::normal ? 48 : 384;
  for (int round = 0; round < rounds; ++round) {
    const PlannedCase* base = &bases[random.below(bases.size())];
    // However dear the least case is, it meets some views.
    if (workOf(*base) > room / 4) base = round < 2 ? &small : nullptr;
    if (!base) continue;
    // A device may decline the view of one operand and take that of another.
    Arrangements arrangements = round % 2 == 1 && round > 1 && !alone.empty()
                                    ? alone[random.below(alone.size())]
                                    : Arrangements();
    while (arrangements.size() < strided.size())
      arrangements.push_back(
          drawArrangement(op, arrangements.size(), strided[arrangements.size()], random));
    add(*base, std::move(arrangements));
  }
  plan.cases.insert(std::ranges::find(plan.cases, true, &PlannedCase::optional), added.begin(),
                    added.end());
}

}  // namespace ulpine
