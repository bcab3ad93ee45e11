ulpine_expose(ulpine_golden_headers golden)

ulpine_find_sources(suites certificates regression)
ulpine_library(ulpine_golden ${sources})
ulpine_optimise_lightly(ulpine_golden)
target_link_libraries(ulpine_golden PUBLIC ulpine_golden_headers ulpine_model ulpine_report)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/runner/CMakeLists.txt")
  add_subdirectory(runner)
endif()
