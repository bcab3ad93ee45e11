#include "conformance/targets/ggml/experts.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <set>
#include <vector>

namespace ulpine::ggml {

void runWithoutRepeats(const ulpine_ggml_node& node, const std::function<void()>& run) {
  const ulpine_ggml_tensor &ids = node.sources[2], &result = node.result;
  const auto used = std::size_t(ids.extents[0]), slots = used * std::size_t(ids.extents[1]);
  const auto id = [&](std::size_t slot) -> std::int32_t& {
    return *reinterpret_cast<std::int32_t*>(ids.data + ids.offset + slot / used * ids.strides[1] +
                                            slot % used * ids.strides[0]);
  };
  // A slot's turn is the number of its token's earlier slots that name the same expert.
  std::vector<std::int32_t> asked(slots);
  std::vector<std::ptrdiff_t> turns(slots);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    asked[slot] = id(slot);
    turns[slot] = std::count(&asked[slot - slot % used], &asked[slot], asked[slot]);
  }
  const std::ptrdiff_t lastTurn = std::ranges::max(turns);
  if (lastTurn == 0) return run();

  const std::vector<char> before(result.data, result.data + result.bytes);
  std::vector<char> gathered = before;
  const std::size_t row = result.strides[1];
  for (std::ptrdiff_t turn = 0; turn <= lastTurn; ++turn) {
    for (std::size_t first = 0; first < slots; first += used) {
      std::set<std::int32_t> taken;
      for (std::size_t slot = first; slot < first + used; ++slot) {
        if (turns[slot] == turn) taken.insert(id(slot) = asked[slot]);
      }
      std::int32_t spare = 0;
      for (std::size_t slot = first; slot < first + used; ++slot) {
        while (taken.contains(spare)) ++spare;
        if (turns[slot] != turn) id(slot) = spare++;
      }
    }
    std::ranges::copy(before, result.data);
    run();
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (turns[slot] == turn) std::memcpy(&gathered[slot * row], result.data + slot * row, row);
    }
  }
  std::ranges::copy(gathered, result.data);
  for (std::size_t slot = 0; slot < slots; ++slot) id(slot) = asked[slot];
}

}  // namespace ulpine::ggml
