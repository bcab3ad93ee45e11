#include "conformance/model/hub/settings.h"

#include <fmt/core.h>
#include <strings.h>
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <sstream>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"

namespace ulpine {
namespace {
namespace fs = std::filesystem;
using Names = std::initializer_list<const char*>;

/// The first of the variables that is set and not empty.
std::string text(Names names, const std::string& otherwise = "") {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value && *value) return value;
  }
  return otherwise;
}

bool flag(Names names) {
  const std::string value = text(names);
  return std::ranges::any_of(Names{"1", "on", "yes", "true"},
                             [&](const char* yes) { return strcasecmp(yes, value.c_str()) == 0; });
}

/// Replaces $NAME and ${NAME}, which a Dockerfile or an .env file may leave as they are. As in
/// Python, one that is not set stays.
std::string expandVariables(std::string path) {
  const auto inName = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  for (std::size_t at = 0; (at = path.find('$', at)) != path.npos;) {
    const bool braced = path[at + 1] == '{';
    const std::size_t begin = at + 1 + braced;
    std::size_t end = begin;
    while (inName(path[end])) ++end;
    const char* value = std::getenv(path.substr(begin, end - begin).c_str());
    if (value && (!braced || path[end] == '}')) {
      path.replace(at, end + braced - at, value);
      at += std::string_view(value).size();
    } else {
      ++at;
    }
  }
  return path;
}

fs::path place(Names names, const fs::path& otherwise) {
  std::string value = text(names, otherwise);
  if (value == "~" || value.starts_with("~/")) value.replace(0, 1, text({"HOME"}, "."));
  return expandVariables(value);
}

/// Removes "user:password@" from `url` and returns it decoded, without the @.
std::string takeLogin(std::string& url) {
  const std::size_t at = url.rfind('@');
  if (at == url.npos) return "";
  const std::size_t colon = url.find(':');
  const std::size_t begin = colon < at && url.substr(colon, 3) == "://" ? colon + 3 : 0;
  const std::string login = url.substr(begin, at - begin);
  // Either guess could send a secret to the wrong host, or print it.
  if (login.find_first_of("/?#") != login.npos) {
    throw InputError(
        "HF_ENDPOINT has an @ after a /, ? or #: write those as %2F, %3F and %23 in a password, "
        "and @ as %40 in a path");
  }
  url.erase(begin, login.size() + 1);
  return http::unescape(login);
}

long seconds(const char* name) {
  constexpr double day = 86'400;  // People write huge values for "never"; libcurl refuses those.
  const std::string value = text({name}, "10");
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  if (*end != '\0' || !(number > 0)) {
    throw InputError(fmt::format("{} is '{}', not a number of seconds", name, value));
  }
  return long(std::clamp(number, 1.0, day));
}

std::string token(const fs::path& home) {
  if (flag({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return "";
  std::string saved = text({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const fs::path file = place({"HF_TOKEN_PATH"}, home / "token");
  if (saved.empty() && is_regular_file(file)) saved = readFile(file);
  std::string word;  // Line ends must not reach a header.
  std::istringstream(saved) >> word;
  return word;
}

}  // namespace

HubSettings HubSettings::fromEnvironment() {
  const fs::path home = place({"HF_HOME"}, place({"XDG_CACHE_HOME"}, "~/.cache") / "huggingface");
  HubSettings settings{
      .cache = place({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub"),
      .endpoint = text({"HF_ENDPOINT"}, "https://huggingface.co"),
      .offline = flag({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}),
      .showProgress = !flag({"HF_HUB_DISABLE_PROGRESS_BARS"}),
      .lookUp = {.token = token(home),
                 .patience = seconds("HF_HUB_ETAG_TIMEOUT"),
                 .caFile = text({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}),
                 .caFolder = text({"SSL_CERT_DIR"})}};
  settings.lookUp.login = takeLogin(settings.endpoint);
  settings.endpoint.erase(settings.endpoint.find_last_not_of('/') + 1);
  settings.download = settings.lookUp;
  settings.download.patience = seconds("HF_HUB_DOWNLOAD_TIMEOUT");
  return settings;
}

}  // namespace ulpine
