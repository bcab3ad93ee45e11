ulpine_find_sources(.)
target_sources(ulpine_adapters_archive PRIVATE ${sources})
