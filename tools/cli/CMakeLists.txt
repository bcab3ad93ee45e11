find_package(CLI11 REQUIRED)

ulpine_expose(ulpine_tools_headers tools)

ulpine_find_sources(.)
add_executable(ulpine ${sources})
ulpine_compile_by_folder(ulpine)
target_compile_definitions(ulpine PRIVATE ULPINE_VERSION="${PROJECT_VERSION}")
ulpine_optimise_lightly(ulpine)
target_link_libraries(ulpine PRIVATE
  ulpine_tools_headers ulpine_judge ulpine_adapters ulpine_golden ulpine_bench ulpine_cpu ulpine_vulkan
  ulpine_ggml ulpine_probe_shaders CLI11::CLI11)
