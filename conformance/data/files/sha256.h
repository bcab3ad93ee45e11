// SHA-256, in lower-case hexadecimal.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace ulpine {

class Sha256 {
 public:
  Sha256();
  Sha256& add(std::span<const std::byte> bytes);
  Sha256& add(std::string_view text) { return add(std::as_bytes(std::span(text))); }
  std::string finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

/// Throws InputError.
std::string sha256OfFile(const std::filesystem::path& path);

}  // namespace ulpine
