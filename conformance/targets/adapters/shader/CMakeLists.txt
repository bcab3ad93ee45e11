find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

ulpine_find_sources(.)
target_sources(ulpine_adapters_archive PRIVATE ${sources})
target_link_libraries(ulpine_adapters_archive
  PRIVATE ulpine_vulkan_runtime SPIRV-Headers::SPIRV-Headers SPIRV-Tools-static)
