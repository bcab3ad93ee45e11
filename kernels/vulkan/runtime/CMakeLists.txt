# Devices, buffers, pipelines and a command stream. It knows no op, so any shader can run on it.
find_package(Vulkan REQUIRED)

ulpine_expose(ulpine_vulkan_runtime_headers kernels/vulkan/runtime)

ulpine_find_sources(.)
add_library(ulpine_vulkan_runtime STATIC ${sources})
target_link_libraries(ulpine_vulkan_runtime
  PUBLIC ulpine_vulkan_runtime_headers ulpine_backend_header Vulkan::Vulkan)
