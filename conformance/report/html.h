// The report as one page that needs no other file and no script.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "conformance/judge/result.h"

namespace ulpine {

/// All of it is plain text.
struct PageHead {
  std::string title;
  /// Colours the title.
  Verdict verdict;
  std::vector<std::pair<std::string, std::string>> facts;
  /// Each is a heading, and text that keeps its layout. They end the page.
  std::vector<std::pair<std::string, std::string>> appendices;
};

std::string toHtml(const Report& report, const PageHead& head);
std::string toHtml(const Report& report);

}  // namespace ulpine
