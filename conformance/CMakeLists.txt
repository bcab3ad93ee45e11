find_package(OpenSSL REQUIRED COMPONENTS Crypto)

ulpine_expose(ulpine_conformance_headers conformance)

find_package(tomlplusplus REQUIRED)
ulpine_find_sources(data data/files targets/devices targets/worker)
add_library(ulpine_core STATIC ${sources})
target_link_libraries(ulpine_core
  PUBLIC ulpine_conformance_headers ulpine_backend_header fmt::fmt
  PRIVATE Eigen3::Eigen OpenSSL::Crypto tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
ulpine_catch_tests(core_test SOURCES ${tests} LINK ulpine_core)

ulpine_find_sources(oracle oracle/exact cases ops judge judge/verdict judge/check judge/diagnosis report)
list(APPEND sources judge/sweep/record.cpp)
ulpine_registry_library(ulpine_judge ${sources})
target_link_libraries(ulpine_judge_archive
  PUBLIC ulpine_core ulpine_reference
  PRIVATE ulpine_exact nlohmann_json::nlohmann_json)
ulpine_catch_tests(judge_test SOURCES ${tests}
  LINK ulpine_judge ulpine_exact ulpine_cpu ulpine_vulkan)

add_subdirectory(targets/adapters)
add_subdirectory(model)
add_subdirectory(judge/probe)
add_subdirectory(judge/sweep)
