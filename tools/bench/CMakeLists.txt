ulpine_expose(ulpine_bench_headers tools/bench)

ulpine_find_sources(.)
add_library(ulpine_bench STATIC ${sources})
target_link_libraries(ulpine_bench
  PUBLIC ulpine_bench_headers
  PRIVATE ulpine_core ulpine_cpu ulpine_kernels_headers ulpine_reference hwy::hwy
          nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
