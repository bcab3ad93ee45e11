#include "conformance/model/hub/settings.h"

#include <fmt/core.h>
#include <strings.h>
#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "conformance/errors.h"
#include "conformance/files/files.h"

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

fs::path place(Names names, const fs::path& otherwise) {
  const std::string value = text(names, otherwise);
  return value.starts_with("~/") ? text({"HOME"}, ".") + value.substr(1) : value;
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
  settings.endpoint.erase(settings.endpoint.find_last_not_of('/') + 1);
  settings.download = settings.lookUp;
  settings.download.patience = seconds("HF_HUB_DOWNLOAD_TIMEOUT");
  return settings;
}

}  // namespace ulpine
