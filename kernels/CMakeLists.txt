ulpine_expose(ulpine_backend_header kernels/backend.h)
ulpine_expose(ulpine_kernels_headers kernels)

add_subdirectory(cpu)
add_subdirectory(vulkan)
add_subdirectory(opencl)

install(FILES backend.h DESTINATION include/ulpine COMPONENT backend)
