#include "conformance/adapters/wgsl/loop_watch.h"

#include <fmt/core.h>

namespace ulpine::wgsl {

std::string withLoopWatch(const Source& source, const Declaration& entry, std::uint32_t binding) {
  std::string text = source.text();
  // From the back, so that earlier places stay where they are.
  for (auto token = entry.body.rbegin(); token != entry.body.rend(); ++token) {
    if (token == entry.body.rbegin() || *token == "return")
      text.insert(token->data() - source.text().data(), " ulpine_watch_loops(); ");
  }
  return text + fmt::format(R"(
@group(0) @binding({}) var<storage, read_write> ulpine_loop_watch: array<u32, 2>;
fn ulpine_watch_loops() {{
  let rounds = ulpine_loop_watch[0];
  var done = 0u;
  while done < rounds {{ done++; }}
  if done < rounds {{ ulpine_loop_watch[1] = 1u; }}
}}
)",
                            binding);
}

}  // namespace ulpine::wgsl
