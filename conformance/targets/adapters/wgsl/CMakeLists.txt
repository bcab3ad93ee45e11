# helper.py goes into the program as text, so that nothing has to be installed beside it.
file(READ helper.py helper)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS helper.py)
file(CONFIGURE OUTPUT helper_text.cpp @ONLY CONTENT [[
namespace ulpine::wgsl {
extern const char* const helperText;
const char* const helperText = R"python(@helper@)python";
}
]])

ulpine_find_sources(.)
target_sources(ulpine_adapters_archive
  PRIVATE ${sources} "${CMAKE_CURRENT_BINARY_DIR}/helper_text.cpp")
target_link_libraries(ulpine_adapters_archive PRIVATE nlohmann_json::nlohmann_json)
