# Writes the SPIR-V files MODULES, each named SHADER.BITS.spv, to OUTPUT as C++.
set(arrays "")
set(table "")
foreach(module ${MODULES})
  string(REGEX MATCH "([^/.]+)\\.([0-9]+)\\.spv$" _ "${module}")
  set(array "${CMAKE_MATCH_1}_${CMAKE_MATCH_2}")
  string(APPEND table "    {\"${CMAKE_MATCH_1}\", ${CMAKE_MATCH_2}, ${array}},\n")
  file(READ "${module}" bytes HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1," words "${bytes}")
  string(APPEND arrays "static const uint32_t ${array}[] = {${words}};\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"kernels/vulkan/shaders.h\"
namespace ulpine::kernels::vulkan {
${arrays}
static const Shader table[] = {
${table}};
std::span<const Shader> embeddedShaders() { return table; }
}
")
