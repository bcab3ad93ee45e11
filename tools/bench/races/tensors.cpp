// The oracle and the gates on large tensors that are given, as `assert_conforms` calls them.
#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/judge/check/given.h"
#include "conformance/model/calls.h"
#include "conformance/ops/catalogue.h"
#include "tools/bench/jobs.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

/// `peer` is a Python expression in the op's operands, of which the outputs hold right answers.
void raceGiven(Track& track, const Call& call, const Budget& budget, const std::string& peer) {
  Case drawn = caseOf(call);
  const Op& op = *drawn.op;
  for (unsigned i = 0; i < op.operands.size(); ++i) {
    if (op.operands[i].isRead()) drawn.operands[i] = uniformValues(drawn.operands[i].shape(), i, 2);
  }
  const std::vector<Tensor> after = rightAnswers(drawn);
  NamedTensors named;
  for (std::size_t i = 0; i < after.size(); ++i) named.emplace(op.operands[i].name, after[i]);
  const auto judgeAll = [&] {
    const GivenCase given(op, call, after, {.eager = true}, Inputs::any);
    if (given.judge(after).fault) throw KernelFault("a timed comparison did not pass");
  };
  track.runOnce(fmt::format("{} at {}", op.name, describeCall(op, call)), budget, judgeAll,
                {pythonPeer("pytorch", named, "lambda: " + peer)});
}

void raceTensors(Track& track) {
  const auto race = [&](const Call& call, const char* reference) {
    raceGiven(track, call, {.timesPeer = 1, .bytes = 256e6, .countsGrowth = true},
              fmt::format("torch.testing.assert_close(y, {}.float())", reference));
  };
  race({"softmax", Type::f32, {4096, 4096}}, "torch.softmax(x.double(), -1)");
  race({"silu", Type::f32, {1 << 24}}, "F.silu(x.double())");
  race({"matmul", Type::f32, {4096, 768, 4096}}, "(a.double() @ b.double())");
}

void raceFormulas(Track& track) {
  constexpr Budget budget{.timesPeer = 3, .countsGrowth = true};
  raceGiven(track, {"conv2d", Type::f32, {8, 64, 64, 56, 56, 3, 3, 1, 1, 1}}, budget,
            "F.conv2d(x.double(), w.double(), bias.double(), padding=1)");
  raceGiven(track, {"add_rms_norm", Type::f32, {4096, 4096}, {1e-5F}}, budget,
            "F.rms_norm(x.double() + residual.double(), gain.shape, gain.double(), 1e-5)");
  raceGiven(track, {"attention", Type::f32, {1024, 0, 12, 12, 64}, {0.125F}}, budget,
            "F.scaled_dot_product_attention(*(x.double().transpose(0, 1)[None] for x in (q, k, "
            "v)), is_causal=True)");
}

const Race tensorRace("judge-tensors", raceTensors);
const Race formulaRace("judge-formulas", raceFormulas);

}  // namespace
}  // namespace ulpine::bench
