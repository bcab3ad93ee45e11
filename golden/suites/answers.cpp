#include "golden/suites/answers.h"

#include <fmt/format.h>
#include <array>
#include <utility>

#include "conformance/check/record.h"
#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/files/names.h"
#include "conformance/files/sha256.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;

std::string metadata(const Safetensors& answer, const std::string& key,
                     const std::string& otherwise = "") {
  return answer.metadata.contains(key) ? answer.metadata.at(key) : otherwise;
}

/// Libraries add metadata of their own, so only a near miss of one of ours is an error.
void refuseMisspellings(const Safetensors& answer, const fs::path& path) {
  static const std::vector<std::string> keys{"backend", "device",       "driver", "fault",
                                             "profile", "restrictions", "skipped"};
  for (const auto& [given, value] : answer.metadata) {
    if (const auto key = misspeltAs(given, keys)) {
      throw InputError(fmt::format("{} has the metadata key '{}', which is spelt '{}'",
                                   path.string(), given, *key));
    }
  }
}

void tell(const CheckOptions& options, const Suite& suite, const SuiteCase& entry) {
  if (options.progress)
    options.progress(entry.id, double(&entry - suite.cases.data()) / double(suite.cases.size()));
}

std::vector<Tensor> outputsOf(const Case& subject, const Safetensors& answer,
                              const fs::path& path) {
  std::vector<Tensor> after = subject.operands;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Operand& operand = subject.op->operands[i];
    if (!operand.isWritten()) continue;
    const auto found = answer.tensors.find(operand.name);
    const Shape shape = subject.op->shapeOf(operand, subject.call.sizes);
    if (found == answer.tensors.end() || found->second.type() != after[i].type() ||
        (found->second.shape() != shape && found->second.shape() != Shape{after[i].size()})) {
      throw InputError(fmt::format("{} should hold the tensor '{}' as {}[{}]", path.string(),
                                   operand.name, nameOf(after[i].type()), fmt::join(shape, ",")));
    }
    after[i] = found->second;
  }
  return after;
}

/// One op and type's answers so far.
class Tally {
 public:
  Tally(const Call& call, const fs::path& answers, const Profile& profile, Oracle oracle)
      : result_{.backend = answers.string(),
                .device = {.name = "a device that gave no name", .profile = profile.name()},
                .op = call.op,
                .type = call.type,
                .bound = std::string(opNamed(call.op).bound),
                .oracle = oracle},
        profile_(profile) {}

  /// One kernel's answers all come from one device.
  void introduce(const Safetensors& answer, const fs::path& path, ProfileFrom from,
                 const CheckOptions& options) {
    const std::array origin{metadata(answer, "device"), metadata(answer, "driver"),
                            metadata(answer, "profile")};
    if (origin.front().empty() && origin.back().empty()) return;
    if (origin_ && *origin_ != origin) {
      throw InputError(
          fmt::format("{} names another device, driver or profile than the earlier answers for {}",
                      path.string(), result_.op));
    }
    if (std::exchange(origin_, origin)) return;
    if (from == ProfileFrom::answers)
      profile_ = Profile().with(metadata(answer, "profile")).with(options.profile);
    result_.backend = metadata(answer, "backend", result_.backend);
    result_.device = {metadata(answer, "device", result_.device.name), metadata(answer, "driver"),
                      profile_.name()};
    if (const auto limits = metadata(answer, "restrictions"); !limits.empty())
      result_.restrictions = {limits};
  }

  void add(const SuiteCase& entry, const Case& subject, const Safetensors& answer,
           const fs::path& path) {
    if (answer.metadata.contains("skipped")) return result_.skip(answer.metadata.at("skipped"));
    std::vector<Tensor> after;
    Measurement measurement;
    if (answer.metadata.contains("fault")) {
      measurement.fault = {Gate::behaviour, "the kernel", answer.metadata.at("fault")};
    } else {
      after = outputsOf(subject, answer, path);
      measurement =
          judge(subject, expectationOf(subject, profile_, result_.oracle), after, profile_);
    }
    result_.add(measurement);
    result_.records.push_back(recordOf(entry.id, subject, measurement, after));
    const double work = subject.op->work(subject.call.sizes);
    if (!measurement.fault || work >= leastFailingWork_) return;
    leastFailingWork_ = work;
    result_.failure = Failure{*measurement.fault, entry.id + ": " + describeCase(subject)};
  }

  Result& result() { return result_; }

 private:
  Result result_;
  Profile profile_;
  std::optional<std::array<std::string, 3>> origin_;
  double leastFailingWork_ = infinity;
};

}  // namespace

fs::path answerPath(const fs::path& answers, const SuiteCase& entry) {
  return pathInside(answers, entry.id + ".safetensors");
}

Unanswered answerSuite(const fs::path& folder, const Suite& suite, Subject& subject,
                       const fs::path& answers, const CheckOptions& options) {
  requireEmpty(answers);
  Unanswered unanswered;
  std::optional<std::pair<std::string, Type>> hung;
  std::map<std::pair<std::string, Type>, unsigned> turns;
  std::map<std::pair<std::string, Type>, Support> kernels;
  for (const SuiteCase& entry : suite.cases) {
    tell(options, suite, entry);
    const Case input = readCase(folder, entry);
    const std::pair key(entry.call.op, entry.call.type);
    // Asked once, so that a kernel's answers name one profile even after its device is lost.
    if (!kernels.contains(key))
      kernels[key] = subject.rig.device().supports({key.first, key.second});
    const Support& kernel = kernels[key];
    const DeviceInfo& device = subject.rig.device().info();
    Safetensors answer{{},
                       {{"backend", subject.label},
                        {"device", device.name},
                        {"driver", device.driver},
                        {"profile", subject.profileFor(kernel, options).name()},
                        {"restrictions", fmt::format("{}", fmt::join(kernel.restrictions, "; "))}}};
    // Layouts start afresh for each kernel, so that they are the same in any shard.
    const unsigned turn = ++turns[key];
    const Outcome outcome =
        hung == key ? Outcome{Outcome::Kind::unsupported, "an earlier case hung"}
                    : subject.rig.run(input, {Fence(turn % 3), turn % 16, turn % 4, turn % 5 == 0});
    if (outcome.kind == Outcome::Kind::hung) hung = key;
    if (outcome.fault) {
      ++unanswered.faults;
      answer.metadata["fault"] = outcome.after.empty()
                                     ? outcome.fault->what
                                     : outcome.fault->where + ": " + outcome.fault->what;
    } else if (outcome.after.empty()) {
      ++unanswered.skipped;
      answer.metadata["skipped"] = outcome.reason;
    }
    for (std::size_t i = 0; i < outcome.after.size(); ++i) {
      if (input.op->operands[i].isWritten())
        answer.tensors[input.op->operands[i].name] = outcome.after[i];
    }
    writeSafetensors(answerPath(answers, entry), answer);
  }
  return unanswered;
}

Report judgeAnswers(const fs::path& folder, const Suite& suite, const fs::path& answers,
                    ProfileFrom from, const CheckOptions& options) {
  if (!fs::is_directory(answers)) throw InputError("there is no folder " + answers.string());
  std::map<std::pair<Type, std::string>, Tally> tallies;
  Sha256 identity;
  for (const SuiteCase& entry : suite.cases) {
    tell(options, suite, entry);
    const Case subject = readCase(folder, entry);
    identity.add(fingerprintOf(subject));
    Tally& tally = tallies
                       .try_emplace({entry.call.type, entry.call.op}, entry.call, answers,
                                    suite.profile.with(options.profile), options.oracle)
                       .first->second;
    const fs::path path = answerPath(answers, entry);
    if (!fs::exists(path)) {
      tally.result().skip(fmt::format("there is no answer {}", path.filename().string()));
      continue;
    }
    const Safetensors answer = readSafetensors(path);
    refuseMisspellings(answer, path);
    tally.introduce(answer, path, from, options);
    tally.add(entry, subject, answer, path);
  }
  Report report{.seed = suite.seed,
                .effort = "stored",
                .suite = suite.name + ' ' + identity.finish().substr(0, 16)};
  for (auto& [key, tally] : tallies) report.results.push_back(std::move(tally.result()));
  if (suite.bounds != boundsVersion) {
    report.omissions.push_back(
        {"the suite's own bounds",
         fmt::format("they are of version {}, and these answers were judged by version {}",
                     suite.bounds, boundsVersion)});
  }
  if (!suite.leftOut.empty())
    report.omissions.push_back(
        {fmt::format("{} calls", suite.leftOut.size()), "they did not fit in the suite"});
  return report;
}

}  // namespace ulpine
