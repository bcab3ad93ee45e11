#include "conformance/targets/adapters/wgsl/loop_watch.h"

#include <fmt/core.h>

namespace ulpine::wgsl {

Edits watchLoops(const Source& source, const Declaration& entry, std::uint32_t binding) {
  Edits edits;
  for (const std::string_view& token : entry.body) {
    if (&token == &entry.body.back() || token == "return")
      edits.push_back({token, fmt::format(" ulpine_watch_loops(); {}", token)});
  }
  edits.push_back({source.end(), fmt::format(R"(
@group(0) @binding({}) var<storage, read_write> ulpine_loop_watch: array<u32, 2>;
fn ulpine_watch_loops() {{
  let rounds = ulpine_loop_watch[0];
  var done = 0u;
  while done < rounds {{ done++; }}
  if done < rounds {{ ulpine_loop_watch[1] = 1u; }}
}}
)",
                                             binding)});
  return edits;
}

}  // namespace ulpine::wgsl
