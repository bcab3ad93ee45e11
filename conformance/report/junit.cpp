#include "conformance/report/junit.h"

#include <fmt/core.h>

#include "conformance/report/markup.h"
#include "conformance/report/terminal.h"

namespace ulpine {

std::string toJunit(const Report& report) {
  std::string cases;
  std::size_t count = 0, failures = 0, skipped = 0;
  const auto add = [&](const std::string& group, const std::string& name, const std::string& body) {
    ++count;
    cases += fmt::format("  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                         escapeXml(group), escapeXml(name), body);
  };
  const auto skip = [&](const std::string& why) {
    return ++skipped, fmt::format("<skipped message=\"{}\"/>", escapeXml(why));
  };
  for (const Result& result : report.results) {
    std::string body;
    if (result.verdict() == Verdict::skipped) body = skip(result.skipReason);
    if (result.verdict() == Verdict::fail) {
      ++failures;
      const Failure failure = result.failure.value_or(Failure());
      body = fmt::format("<failure message=\"{}\">{}</failure>",
                         escapeXml(failure.fault.where + ": " + failure.fault.what),
                         escapeXml(failureText(result, failure)));
    }
    add(result.backend,
        fmt::format("{} {}{}{}", result.op, nameOf(result.type), result.model.empty() ? "" : " on ",
                    result.model),
        body);
  }
  for (const Omission& omission : report.omissions)
    add(omission.what, "not run", skip(omission.why));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"ulpine\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
      "skipped=\"{}\">\n{}</testsuite>\n</testsuites>\n",
      count, failures, skipped, cases);
}

}  // namespace ulpine
