find_package(CURL 7.85 REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

ulpine_find_sources(. checkpoint hub audit text)
add_library(ulpine_model STATIC ${sources})
target_link_libraries(ulpine_model
  PUBLIC ulpine_judge
  PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::PCRE2
          nlohmann_json::nlohmann_json)
ulpine_catch_tests(model_test SOURCES ${tests}
  LINK ulpine_model ulpine_cpu ulpine_vulkan ulpine_vulkan_runtime)
