#include "conformance/data/files/files.h"

#include "conformance/targets/worker/memory_file.h"
#include "testing.h"

namespace ulpine {

TEST_CASE("A descriptor's name is written through, though it leads to an ordinary file") {
  const MemoryFile redirected("earlier ");
  writeFile("/dev/fd/" + std::to_string(redirected.descriptor()), "and later");
  CHECK(redirected.read() == "earlier and later");
}

}  // namespace ulpine
