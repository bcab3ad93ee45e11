# The adapter and the descriptions go into the program as text, so that its build needs no ggml.
file(GLOB files CONFIGURE_DEPENDS adapter/* ops/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(entries "")
foreach(file ${files})
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" text)
  string(APPEND entries "{\"${name}\", R\"text(${text})text\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded.cpp @ONLY CONTENT [[
#include <map>
#include <string_view>
namespace ulpine::ggml {
extern const std::map<std::string_view, std::string_view> embeddedFiles;
const std::map<std::string_view, std::string_view> embeddedFiles{@entries@};
}
]])

ulpine_find_sources(. ../../model/gguf)
ulpine_library(ulpine_ggml ${sources} "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
ulpine_optimise_lightly(ulpine_ggml)
target_link_libraries(ulpine_ggml PUBLIC ulpine_model PRIVATE ulpine_adapters ${CMAKE_DL_LIBS})
ulpine_catch_tests(ggml_test SOURCES ${tests} LINK ulpine_ggml)
