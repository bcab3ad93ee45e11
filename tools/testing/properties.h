// RapidCheck properties inside Catch2 test cases. CTest seeds them through RC_PARAMS.
#pragma once

#include "testing.h"

#include <rapidcheck.h>
#include <sstream>

namespace rc {

/// A section that checks `property`. Debian's <rapidcheck/catch.h> has one for Catch2 2 only.
void prop(const std::string& description, auto property) {
  SECTION(description) {
    const detail::TestResult result = detail::checkTestable(property);
    std::ostringstream outcome;
    printResultMessage(result, outcome);
    INFO(outcome.str());
    CHECK(result.is<detail::SuccessResult>());
  }
}

}  // namespace rc
