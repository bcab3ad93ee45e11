#include "conformance/model/hub/http.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <exception>
#include <memory>

namespace ulpine::http {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

constexpr std::array connectionErrors{
    CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_SSL_CONNECT_ERROR,
    CURLE_OPERATION_TIMEDOUT,   CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
    CURLE_GOT_NOTHING,          CURLE_PARTIAL_FILE,    CURLE_HTTP2,
    CURLE_HTTP2_STREAM};

/// A server may quote the credentials that it refuses, and a terminal obeys control characters.
std::string fitToPrint(std::string text, const Request& request) {
  const std::string password = request.login.substr(request.login.find(':') + 1);
  for (const std::string& secret : {password, escape(password), request.token}) {
    if (secret.empty()) continue;
    for (std::size_t at = 0; (at = text.find(secret, at)) != text.npos; at += 3) {
      text.replace(at, secret.size(), "***");
    }
  }
  std::erase_if(text, [](unsigned char c) { return std::iscntrl(c); });
  return text;
}

class Transfer {
 public:
  explicit Transfer(const Request& request) : request_(request) {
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
    if (!request.login.empty()) {  // libcurl keeps credentials from other origins by default.
      set(CURLOPT_USERPWD, request.login.c_str());
    } else if (!request.token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  /// These two are of the latest reply, and may be called from a callback.
  long status() const { return info<long>(CURLINFO_RESPONSE_CODE); }
  std::string_view header(const char* name) const {
    curl_header* found = nullptr;
    const CURLHcode code = curl_easy_header(handle_.get(), name, 0, CURLH_HEADER, -1, &found);
    return code == CURLHE_OK ? found->value : "";
  }

  Response perform() {
    const CURLcode code = curl_easy_perform(handle_.get());
    Response response{.status = status(),
                      .broken = std::ranges::count(connectionErrors, code) != 0,
                      .retryAfter = info<curl_off_t>(CURLINFO_RETRY_AFTER)};
    for (int reply = 0; reply <= info<long>(CURLINFO_REDIRECT_COUNT); ++reply) {
      curl_header* header = nullptr;
      while ((header = curl_easy_nextheader(handle_.get(), CURLH_HEADER, reply, header))) {
        std::string name = header->name;
        for (char& c : name) c = char(std::tolower(static_cast<unsigned char>(c)));
        response.headers[name].emplace_back(header->value);
      }
    }
    if (code == CURLE_HTTP_RETURNED_ERROR) {
      const std::string said = fitToPrint(response.last("x-error-message"), request_);
      response.error = fmt::format("HTTP {}{}{}", response.status, said.empty() ? "" : ": ", said);
    } else if (code != CURLE_OK) {
      response.error = reason_[0] ? reason_.data() : curl_easy_strerror(code);
    }
    return response;
  }

 private:
  template <class Value>
  Value info(CURLINFO which) const {
    Value value = 0;
    curl_easy_getinfo(handle_.get(), which, &value);
    return value;
  }

  const Request& request_;
  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

/// Ends a transfer after the headers of a redirect that gives the file's ETag.
struct Watcher {
  const Transfer& transfer;
  bool stopped = false;

  static std::size_t read(char* line, std::size_t, std::size_t bytes, void* self) {
    Watcher& watcher = *static_cast<Watcher*>(self);
    const bool lastLine = line[0] == '\r' || line[0] == '\n';
    if (!lastLine || watcher.transfer.status() / 100 != 3) return bytes;
    const auto has = [&](const char* name) { return !watcher.transfer.header(name).empty(); };
    // A mirror may give a plain ETag. On a redirect within the hub, that would be the redirect's.
    const bool leaves = watcher.transfer.header("location").starts_with("http");
    watcher.stopped = has("x-linked-etag") || (leaves && has("x-repo-commit") && has("etag"));
    return watcher.stopped ? 0 : bytes;
  }
};

/// Carries an exception round libcurl's C frames.
struct Sink {
  const Transfer& transfer;
  const std::function<void(std::string_view)>& receive;
  std::uint64_t unwanted;  ///< Bytes still to drop, should the server ignore the range.
  std::exception_ptr thrown;

  static std::size_t write(char* data, std::size_t, std::size_t bytes, void* self) {
    constexpr long partialContent = 206;
    Sink& sink = *static_cast<Sink*>(self);
    if (sink.transfer.status() == partialContent) sink.unwanted = 0;
    const std::size_t dropped = std::min<std::uint64_t>(sink.unwanted, bytes);
    sink.unwanted -= dropped;
    try {
      sink.receive({data + dropped, bytes - dropped});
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
  Watcher watcher{transfer};
  transfer.set(CURLOPT_NOBODY, 1L);
  transfer.set(CURLOPT_TIMEOUT, request.patience);
  transfer.set(CURLOPT_HEADERFUNCTION, &Watcher::read);
  transfer.set(CURLOPT_HEADERDATA, &watcher);
  Response response = transfer.perform();
  if (watcher.stopped) response.error.clear();
  return response;
}

Response get(const Request& request, std::uint64_t offset,
             const std::function<void(std::string_view)>& receive) {
  Transfer transfer(request);
  Sink sink{transfer, receive, offset};
  if (offset != 0) transfer.set(CURLOPT_RANGE, fmt::format("{}-", offset).c_str());
  transfer.set(CURLOPT_WRITEFUNCTION, &Sink::write);
  transfer.set(CURLOPT_WRITEDATA, &sink);
  Response response = transfer.perform();
  if (sink.thrown) std::rethrow_exception(sink.thrown);
  return response;
}

std::string escape(std::string_view text) {
  return CurlText(curl_easy_escape(nullptr, std::string(text).c_str(), 0), curl_free).get();
}

std::string unescape(std::string_view text) {
  return CurlText(curl_easy_unescape(nullptr, std::string(text).c_str(), 0, nullptr), curl_free)
      .get();
}

}  // namespace ulpine::http
