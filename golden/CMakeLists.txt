ulpine_expose(ulpine_golden_headers golden)

ulpine_find_sources(suites certificates regression)
add_library(ulpine_golden STATIC ${sources})
target_link_libraries(ulpine_golden
  PUBLIC ulpine_golden_headers ulpine_model ulpine_probe
  PRIVATE nlohmann_json::nlohmann_json)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/runner/CMakeLists.txt")
  add_subdirectory(runner)
endif()
