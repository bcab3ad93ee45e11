// Trying a request again, on the schedule of the huggingface_hub library.
#pragma once

#include <string_view>

#include "conformance/model/hub/http.h"

namespace ulpine {

/// A failure that may not come again: a broken connection, or HTTP 408, 429 or 5xx.
bool isTransient(const http::Response& response);

/// The retries of one request.
class Retries {
 public:
  /// Whether to try again after `response`; if so it has said so and waited. If the server asks for
  /// too long a wait, the response's error says that. `what` names the request for people.
  bool waitAfter(http::Response& response, std::string_view what);

 private:
  int used_ = 0;
};

}  // namespace ulpine
