// A backend's answers to a suite: producing them here, and judging them from anywhere.
#pragma once

#include "conformance/check/subject.h"
#include "golden/suites/suite.h"

namespace ulpine {

std::filesystem::path answerPath(const std::filesystem::path& answers, const SuiteCase& entry);

/// How many answers hold no outputs.
struct Unanswered {
  std::size_t faults = 0, skipped = 0;
};

/// Runs every case under the behaviour gate, and writes one file for each to the empty `answers`.
Unanswered answerSuite(const std::filesystem::path& folder, const Suite& suite, Subject& subject,
                       const std::filesystem::path& answers, const CheckOptions& options);

/// Whose word is taken for the profile, before the user's changes.
enum class ProfileFrom { suite, answers };

/// Judges the answers by bounds computed afresh from the inputs. A missing answer is a skipped
/// case; a malformed one throws InputError.
Report judgeAnswers(const std::filesystem::path& folder, const Suite& suite,
                    const std::filesystem::path& answers, ProfileFrom from,
                    const CheckOptions& options);

}  // namespace ulpine
