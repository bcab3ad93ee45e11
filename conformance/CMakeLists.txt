find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

# A room is a folder and the library ulpine_NAME. It can include only the rooms that it USES, and
# those that they use, so a cycle does not compile. Its tests may use any room, and TEST_LINK.
function(ulpine_room name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;USES;LINK;TEST_LINK")
  ulpine_expose(ulpine_${name}_headers conformance/${name})
  list(TRANSFORM arg_FOLDERS PREPEND ${name}/)
  ulpine_find_sources(${name} ${arg_FOLDERS})
  ulpine_library(ulpine_${name} ${sources} ${arg_SOURCES})
  target_link_libraries(ulpine_${name} PUBLIC ulpine_${name}_headers ${arg_USES} PRIVATE ${arg_LINK})
  ulpine_catch_tests(${name}_test SOURCES ${tests} LINK ulpine_model ulpine_report ${arg_TEST_LINK})
endfunction()

# Each op's file goes into the program as text, so that nothing has to be installed beside it.
file(GLOB definitions CONFIGURE_DEPENDS ops/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${definitions})
foreach(file ${definitions})
  get_filename_component(op "${file}" NAME_WE)
  file(READ "${file}" text)
  string(APPEND entries "{\"${op}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT catalogue_files.cpp @ONLY CONTENT [[
#include <map>
#include <string_view>
namespace ulpine {
extern const std::map<std::string_view, std::string_view> catalogueFiles;
const std::map<std::string_view, std::string_view> catalogueFiles{@entries@};
}
]])

ulpine_room(data FOLDERS files
  USES fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus LINK Eigen3::Eigen OpenSSL::Crypto)
ulpine_room(graph USES ulpine_data ulpine_reference)
ulpine_room(oracle FOLDERS nodes USES ulpine_graph ulpine_exact TEST_LINK hwy::hwy)
ulpine_room(cases FOLDERS families USES ulpine_oracle)
ulpine_room(ops FOLDERS by_hand SOURCES "${CMAKE_CURRENT_BINARY_DIR}/catalogue_files.cpp" USES ulpine_cases
  TEST_LINK ulpine_cpu ulpine_vulkan)
ulpine_room(targets FOLDERS definitions devices worker USES ulpine_ops ulpine_backend_header)
ulpine_room(judge FOLDERS verdict check diagnosis sweep probe USES ulpine_targets LINK hwy::hwy
  TEST_LINK ulpine_cpu ulpine_vulkan)
ulpine_room(model FOLDERS audit checkpoint hub text USES ulpine_judge
  LINK CURL::libcurl OpenSSL::Crypto PkgConfig::PCRE2
  TEST_LINK ulpine_cpu ulpine_vulkan ulpine_vulkan_runtime)
ulpine_room(report USES ulpine_judge)
ulpine_optimise_lightly(ulpine_graph ulpine_report)

# Highway includes this file again for each instruction set.
set_source_files_properties(judge/sweep/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# For `#pragma omp simd` alone: -O2 vectorises no loop of unknown length. A sanitizer's checks keep a
# loop from being vectorised, which clang would report.
set_source_files_properties(judge/sweep/band.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-fopenmp-simd;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>")

add_subdirectory(targets/simulator)
add_subdirectory(targets/adapters)
add_subdirectory(targets/ggml)
add_subdirectory(judge/probe/shaders)
