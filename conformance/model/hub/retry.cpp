#include "conformance/model/hub/retry.h"

#include <fmt/core.h>
#include <algorithm>
#include <chrono>
#include <thread>

#include "conformance/data/files/text.h"

namespace ulpine {
namespace {

constexpr int mostRetries = 5;
/// In seconds. The hub counts requests over five minutes, so it has no cause to ask for more.
constexpr long longestBackOff = 8, longestAsked = 300;

/// The seconds that the server asks for, or 0. `RateLimit: "api";r=0;t=55` says that no request
/// remains for 55 seconds.
long askedWait(const http::Response& response) {
  std::string limit = response.last("ratelimit");
  std::erase(limit, ' ');
  constexpr std::string_view spent = ";r=0;t=";
  const std::size_t at = limit.find(spent);
  if (response.status != 429 || at == limit.npos) return response.retryAfter;
  limit.erase(0, at + spent.size());
  return long(parseWhole(limit.substr(0, limit.find_first_of(";,")), INT32_MAX).value_or(0));
}

}  // namespace

bool isTransient(const http::Response& response) {
  return response.broken || response.status == 408 || response.status == 429 ||
         response.status >= 500;
}

bool Retries::waitAfter(http::Response& response, std::string_view what) {
  if (!isTransient(response) || used_ == mostRetries) return false;
  const long asked = askedWait(response);
  if (asked > longestAsked) {
    response.error += fmt::format("; the server asks for a wait of {} s", asked);
    return false;
  }
  // Backing off relieves a busy server, and does nothing for a bad line.
  const long backOff = response.broken ? 1 : std::min(1L << used_, longestBackOff);
  const long seconds = asked > 0 ? asked : backOff;
  say(fmt::format("Trying {} again in {} s, retry {} of {} ({})\n", what, seconds, ++used_,
                  mostRetries, response.error));
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  return true;
}

}  // namespace ulpine
