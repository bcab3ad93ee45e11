add_executable(zoo_tolerances tolerances.cpp)
target_link_libraries(zoo_tolerances PRIVATE ulpine_judge)

add_executable(zoo_search search.cpp)
target_link_libraries(zoo_search PRIVATE ulpine_judge ulpine_adapters ulpine_cpu)
