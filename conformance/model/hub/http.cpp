#include "conformance/model/hub/http.h"

#include <curl/curl.h>
#include <array>
#include <cctype>
#include <exception>
#include <memory>

namespace ulpine::http {
namespace {

class Transfer {
 public:
  explicit Transfer(const Request& request) {
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_USERAGENT, "ulpine");
    set(CURLOPT_CONNECTTIMEOUT, request.patience);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, request.patience);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    if (!request.caFile.empty()) set(CURLOPT_CAINFO, request.caFile.c_str());
    if (!request.caFolder.empty()) set(CURLOPT_CAPATH, request.caFolder.c_str());
    if (!request.token.empty()) {  // libcurl keeps credentials from other origins by default.
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  Response perform() {
    Response response;
    const CURLcode code = curl_easy_perform(handle_.get());
    if (code != CURLE_OK) response.error = reason_[0] ? reason_.data() : curl_easy_strerror(code);
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    long redirects = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    for (int reply = 0; reply <= redirects; ++reply) {
      curl_header* header = nullptr;
      while ((header = curl_easy_nextheader(handle_.get(), CURLH_HEADER, reply, header))) {
        std::string name = header->name;
        for (char& c : name) c = char(std::tolower(static_cast<unsigned char>(c)));
        response.headers[name].emplace_back(header->value);
      }
    }
    return response;
  }

 private:
  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

/// Carries an exception round libcurl's C frames.
struct Sink {
  const std::function<void(std::string_view)>& receive;
  std::exception_ptr thrown;

  static std::size_t write(char* data, std::size_t, std::size_t bytes, void* self) {
    Sink& sink = *static_cast<Sink*>(self);
    try {
      sink.receive({data, bytes});
      return bytes;
    } catch (...) {
      sink.thrown = std::current_exception();
      return 0;
    }
  }
};

}  // namespace

std::string Response::first(const std::string& name) const {
  return headers.contains(name) ? headers.at(name).front() : "";
}

std::string Response::last(const std::string& name) const {
  return headers.contains(name) ? headers.at(name).back() : "";
}

Response head(const Request& request) {
  Transfer transfer(request);
  transfer.set(CURLOPT_NOBODY, 1L);
  transfer.set(CURLOPT_TIMEOUT, request.patience);
  return transfer.perform();
}

Response get(const Request& request, std::uint64_t offset,
             const std::function<void(std::string_view)>& receive) {
  Sink sink{receive};
  Transfer transfer(request);
  transfer.set(CURLOPT_RESUME_FROM_LARGE, curl_off_t(offset));
  transfer.set(CURLOPT_WRITEFUNCTION, &Sink::write);
  transfer.set(CURLOPT_WRITEDATA, &sink);
  Response response = transfer.perform();
  if (sink.thrown) std::rethrow_exception(sink.thrown);
  return response;
}

}  // namespace ulpine::http
