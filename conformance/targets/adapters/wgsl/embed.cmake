# Writes translator.py and the library DRIVER to OUTPUT as C++.
file(READ "${CMAKE_CURRENT_LIST_DIR}/translator.py" script)
file(READ "${DRIVER}" hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE "${OUTPUT}" "#include <span>
namespace ulpine::wgsl {
extern const char* const translatorText = R\"python(${script})python\";
static const unsigned char bytes[] = {${bytes}};
extern const std::span<const unsigned char> nullDriver = bytes;
}
")
