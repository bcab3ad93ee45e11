// A backend's answers to a suite, from here or from anywhere, and their judgement.
#pragma once

#include "conformance/judge/check/dut.h"
#include "golden/suites/suite.h"

namespace ulpine {

std::filesystem::path answerPath(const std::filesystem::path& answers, const SuiteCase& entry);

/// From one folder of answers to another. Throws InputError if it is too large to be one.
void copyAnswer(const SuiteCase& entry, const std::filesystem::path& from,
                const std::filesystem::path& to);

/// Judges the answers by bounds computed afresh from the inputs, under what the suite and they
/// declare. A missing answer is a skipped case; a malformed one, or one to other inputs, throws
/// InputError.
Report judgeAnswers(const std::filesystem::path& folder, const Suite& suite,
                    const std::filesystem::path& answers, const CheckOptions& options);

}  // namespace ulpine
