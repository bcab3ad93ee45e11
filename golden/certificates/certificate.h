// A certificate is a folder: suite/ and answers/ are the evidence, and certificate.json and
// certificate.html say what it shows. docs/golden.md is the guide.
#pragma once

#include "golden/suites/answers.h"

namespace ulpine {

inline constexpr int certificateFormat = 1;

/// The findings of `ulpine probe`, which the folder holds if a device was at hand.
inline constexpr auto probeFileName = "probe.json";

struct Certification {
  Report report;
  /// A pass only if every case of a named suite passed.
  Verdict verdict;
  /// One sentence that starts with CERTIFIED, NOT CERTIFIED or SUPERSEDED.
  std::string statement;
};

/// Judges the evidence in `folder`, and writes the page and then certificate.json. `binaries` are
/// the hashes of what produced the answers.
Certification issueCertificate(const std::filesystem::path& folder, const Hashes& binaries,
                               const CheckOptions& options);

/// Judges the evidence again, with no device. Throws InputError if any byte of the folder has been
/// altered, or if the certificate says something other than its evidence does.
Certification verifyCertificate(const std::filesystem::path& folder, CheckOptions options);

}  // namespace ulpine
