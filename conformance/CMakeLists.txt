find_package(OpenSSL REQUIRED COMPONENTS Crypto)

ulpine_expose(ulpine_conformance_headers conformance)

ulpine_find_sources(tensors files devices worker)
add_library(ulpine_core STATIC ${sources})
target_link_libraries(ulpine_core
  PUBLIC ulpine_conformance_headers ulpine_backend_header fmt::fmt
  PRIVATE Eigen3::Eigen OpenSSL::Crypto nlohmann_json::nlohmann_json)
ulpine_catch_tests(core_test SOURCES ${tests} LINK ulpine_core)

ulpine_find_sources(bounds catalogue cases ops exact verdict check diagnosis report)
ulpine_registry_library(ulpine_judge ${sources})
target_link_libraries(ulpine_judge_archive
  PUBLIC ulpine_core ulpine_reference
  PRIVATE ulpine_exact nlohmann_json::nlohmann_json)
ulpine_catch_tests(judge_test SOURCES ${tests}
  LINK ulpine_judge ulpine_exact ulpine_cpu ulpine_vulkan)

add_subdirectory(adapters)
add_subdirectory(model)
add_subdirectory(probe)
add_subdirectory(sweep)
