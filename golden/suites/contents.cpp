#include "golden/suites/contents.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <sstream>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"

namespace ulpine {
namespace {

// Written out, so that a new op does not change a suite that has a name.
constexpr auto gpt2Ops =
    "add argmax attention causal_matmul causal_softmax embed exp gelu layer_norm linear "
    "masked_scores matmul matmul_t sample_top_k softmax tanh top_k ";
constexpr auto furtherOps =
    "accum add_bias add_bias_bwd axpy cross_entropy cross_entropy_bwd gelu_bwd gelu_erf l2_norm "
    "l2_norm_bwd l2_norm_rsqrt log_softmax mul qk_l2_norm relu2 relu2_bwd rms_norm rnnt_loss rope "
    "rope_bwd rope_half scale sigmoid sigmoid_bwd silu silu_bwd softcap softcap_bwd swiglu";

/// `check`'s own cases, the most telling first: one for each family, a case for the precision gate,
/// the longest of each axis, and then the families by turns.
std::vector<Recipe> byPriority(const Op& op, const Contents& contents) {
  const double smallWork = contents.effort == Effort::thorough ? 0x1p17 : 0x1p13;
  std::vector<PlannedCase> plan = planCases(op, contents.seed, Effort::normal);
  Random random(contents.seed, op.name);
  for (std::size_t i = plan.size(); i > 1; --i) std::swap(plan[i - 1], plan[random.below(i)]);

  std::multimap<double, Recipe> ranked;
  std::map<std::size_t, double> turns;
  std::vector<bool> longest(op.sizes.size(), contents.effort == Effort::quick);
  for (const auto& [recipe, layout, repeated] : plan) {
    const Family& family = op.families[recipe.family];
    if (family.inputs == Inputs::special) continue;
    const double work = op.work(recipe.sizes);
    const bool landmark = std::ranges::count(op.landmarks, recipe.sizes) != 0;
    bool essential = landmark && family.inputs == Inputs::independent && work <= 16 * smallWork;
    for (std::size_t axis = 0; axis < longest.size() && recipe.family == 0; ++axis) {
      if (longest[axis] || recipe.sizes[axis] != op.sizes[axis].reach) continue;
      longest[axis] = essential = true;
    }
    // The first family takes more turns, since it is the one that shows a lost tail.
    const double pace = recipe.family == 0 ? 0.25 : 1.0 / family.weight;
    if (essential) ranked.emplace(0.01, recipe);
    if (!essential && work <= smallWork) ranked.emplace(pace * turns[recipe.family]++, recipe);
  }
  std::vector<Recipe> recipes;
  for (const auto& [rank, recipe] : ranked) recipes.push_back(recipe);
  return recipes;
}

}  // namespace

std::vector<std::string> suiteNames() { return {"gpt2-1", "full-1"}; }

Contents namedSuite(const std::string& name) {
  const bool full = indexOfName("suite", name, suiteNames()) == 1;
  Contents contents{name, {{}, {Type::f32}}};
  if (full) contents.selection.types.assign(storageTypes.begin(), storageTypes.end());
  std::istringstream names(std::string(gpt2Ops) + (full ? furtherOps : ""));
  for (std::string op; names >> op;) contents.selection.ops.push_back(&opNamed(op));
  return contents;
}

std::string suiteFor(Device& device) {
  const Contents smaller = namedSuite(suiteNames().front());
  for (const Op* op : catalogue()) {
    for (const Type type : storageTypes) {
      const bool inside = type == Type::f32 && std::ranges::count(smaller.selection.ops, op) != 0;
      if (!inside && device.supports({op->name, type}).supported) return suiteNames().back();
    }
  }
  return smaller.name;
}

void forEachCase(const Contents& contents,
                 const std::function<void(const std::string&, const Case&)>& visit) {
  std::vector<const Op*> ops = catalogue();
  std::vector types(storageTypes.begin(), storageTypes.end());
  const auto& [chosenOps, chosenTypes, shard] = contents.selection;
  std::erase_if(ops, [&ops = chosenOps](const Op* op) {
    return !ops.empty() && std::ranges::count(ops, op) == 0;
  });
  std::erase_if(types, [&types = chosenTypes](Type type) {
    return types.empty() ? type != Type::f32 : std::ranges::count(types, type) == 0;
  });
  const std::size_t mostCases = contents.effort == Effort::quick    ? 24
                                : contents.effort == Effort::normal ? 96
                                                                    : 999;
  const double share = contents.maxBytes / double(ops.size() * types.size());
  std::size_t unit = 0;
  for (const Op* op : ops) {
    const std::vector<Recipe> recipes = byPriority(*op, contents);
    for (const Type type : types) {
      if (!shard.owns(unit++)) continue;
      std::size_t count = 0;
      double room = share;
      for (const Recipe& recipe : recipes) {
        const double bytes = bytesInSuite(*op, type, recipe.sizes);
        // No case takes most of the room, so that a small suite is still varied.
        if (count == mostCases || bytes > room || bytes > std::max(share / 4, 4096.0)) continue;
        room -= bytes;
        visit(fmt::format("{}-{}-{:03}", op->name, nameOf(type), count++),
              makeCase(*op, type, Domain(type, contents.profile), recipe));
      }
      if (count == 0)
        throw InputError(fmt::format(
            "--max-bytes leaves no room for a case of {}; allow 4 KB for each op and type",
            op->name));
    }
  }
}

Suite writeSuite(const std::filesystem::path& folder, const Contents& contents, bool withExpected) {
  SuiteWriter writer(folder, {contents.name, contents.seed, contents.profile}, withExpected);
  forEachCase(contents,
              [&](const std::string& id, const Case& subject) { writer.add(id, subject); });
  return std::move(writer).finish();
}

}  // namespace ulpine
