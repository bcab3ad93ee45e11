// One of several parts of a run, which `merge` puts together again.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ulpine {

struct Shard {
  /// From 1 to `count`.
  std::size_t index = 1, count = 1;

  /// "2/8". Throws InputError.
  static Shard parse(std::string_view text);
  std::string name() const;
  /// A run's units of work are dealt out in turn, which spreads the costly ones.
  bool owns(std::size_t unit) const { return unit % count == index - 1; }
};

}  // namespace ulpine
