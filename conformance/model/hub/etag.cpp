#include "conformance/model/hub/etag.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <array>
#include <memory>

#include "conformance/data/files/files.h"
#include "conformance/data/files/sha256.h"

namespace ulpine {
namespace {

std::string sha1Of(std::string_view prefix, const std::filesystem::path& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const auto add = [&](std::string_view text) {
    EVP_DigestUpdate(hash.get(), text.data(), text.size());
  };
  EVP_DigestInit(hash.get(), EVP_sha1());
  add(prefix);
  readPieces(path, add);
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

bool isHash(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

std::string_view kindOfHash(std::string_view etag) {
  return isHash(etag, 64) ? "SHA-256" : isHash(etag, 40) ? "SHA-1" : "";
}

bool matchesEtag(const std::filesystem::path& path, std::string_view etag) {
  if (!is_regular_file(path)) return false;
  if (isHash(etag, 64)) return sha256OfFile(path) == etag;
  if (!isHash(etag, 40)) return true;
  const std::string gitHeader = fmt::format("blob {}", file_size(path)) + '\0';
  return sha1Of(gitHeader, path) == etag || sha1Of("", path) == etag;
}

}  // namespace ulpine
