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
  std::string url;
  /// A bearer token. After a redirect it is sent only to the scheme, host and port of `url`.
  std::string token;
  /// Seconds to wait for a connection, and then for each next byte.
  long patience = 10;
  /// Certificate authorities; empty for the system's.
  std::string caFile, caFolder;
};

struct Response {
  long status = 0;    ///< Of the last reply; 0 if there was none.
  std::string error;  ///< Empty on success.
  /// By lower-case name, the values in every reply along the redirects, in order.
  std::map<std::string, std::vector<std::string>> headers;

  /// Empty if no reply had the header.
  std::string first(const std::string& name) const;
  std::string last(const std::string& name) const;
};

Response head(const Request& request);

/// Hands `receive` the body from byte `offset` on, piece by piece. `receive` may throw.
Response get(const Request& request, std::uint64_t offset,
             const std::function<void(std::string_view)>& receive);

}  // namespace ulpine::http
