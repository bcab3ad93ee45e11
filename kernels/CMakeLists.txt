ulpine_expose(ulpine_backend_header kernels/backend.h)
ulpine_expose(ulpine_kernels_headers kernels)

add_subdirectory(cpu)
add_subdirectory(vulkan)
