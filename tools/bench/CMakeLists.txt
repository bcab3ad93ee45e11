ulpine_expose(ulpine_bench_headers tools/bench)

# peers.py goes into the program as text, so that nothing has to be installed beside it.
file(READ peers/peers.py peers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS peers/peers.py)
file(CONFIGURE OUTPUT peers_text.cpp @ONLY CONTENT [[
namespace ulpine::bench {
extern const char* const peersText;
const char* const peersText = R"python(@peers@)python";
}
]])

set(tile "${CMAKE_CURRENT_BINARY_DIR}/plain_tile.inc")
add_custom_command(
  OUTPUT "${tile}"
  COMMAND "${ULPINE_GLSLC}" -Werror -mfmt=c -o "${tile}"
          "${CMAKE_CURRENT_SOURCE_DIR}/peers/plain_tile.comp"
  DEPENDS peers/plain_tile.comp
  VERBATIM)
set_source_files_properties(peers/plain_tile.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}" OBJECT_DEPENDS "${tile}")

ulpine_find_sources(. peers races)
ulpine_registry_library(ulpine_bench ${sources} "${CMAKE_CURRENT_BINARY_DIR}/peers_text.cpp")
ulpine_compile_quickly(ulpine_bench_archive)
# Highway includes this file again for each instruction set.
set_source_files_properties(limits.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ulpine_bench_archive
  PUBLIC ulpine_bench_headers
  PRIVATE ulpine_golden ulpine_cpu ulpine_kernels_headers hwy::hwy nlohmann_json::nlohmann_json
          ulpine_vulkan ulpine_vulkan_runtime ${CMAKE_DL_LIBS})
