find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

ulpine_find_sources(. translation execution)
ulpine_library(ulpine_simulator ${sources})
target_link_libraries(ulpine_simulator
  PUBLIC ulpine_targets_headers ulpine_data_headers SPIRV-Headers::SPIRV-Headers
  PRIVATE fmt::fmt SPIRV-Tools-static)
