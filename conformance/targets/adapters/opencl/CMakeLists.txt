# Only the headers: the loader is found at run time.
find_path(OPENCL_HEADERS CL/cl.h REQUIRED)

ulpine_find_sources(.)
target_sources(ulpine_adapters_archive PRIVATE ${sources})
target_include_directories(ulpine_adapters_archive SYSTEM PRIVATE "${OPENCL_HEADERS}")
