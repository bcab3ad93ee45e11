// The two HTTP requests that fetching a model needs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ulpine::http {

struct Request {
  /// Holds no password, so that no message can.
  std::string url;
  /// "user:password" and a bearer token, of which the first that is not empty is sent. After a
  /// redirect it goes only to the scheme, host and port of `url`.
  std::string login, token;
  /// Seconds to wait for a connection, and then for each next byte.
  long patience = 10;
  /// Certificate authorities; empty for the system's.
  std::string caFile, caFolder;
};

struct Response {
  long status = 0;      ///< Of the last reply; 0 if there was none.
  std::string error;    ///< Empty on success. Fit to be printed.
  bool broken = false;  ///< The connection could not be made, broke or stalled.
  long retryAfter = 0;  ///< Seconds, whichever form the header has; not positive without one.
  /// By lower-case name, the values in every reply along the redirects, in order.
  std::map<std::string, std::vector<std::string>> headers;

  /// Empty if no reply had the header.
  std::string first(const std::string& name) const;
  std::string last(const std::string& name) const;
};

/// Stops at a redirect that describes the file, since a store's address may be signed for GET only.
Response head(const Request& request);

/// Hands `receive` the body from byte `offset` on, piece by piece, even if the server sends all of
/// it. `receive` may throw.
Response get(const Request& request, std::uint64_t offset,
             const std::function<void(std::string_view)>& receive);

/// To and from the percent-encoding of one part of a URL.
std::string escape(std::string_view text);
std::string unescape(std::string_view text);

}  // namespace ulpine::http
