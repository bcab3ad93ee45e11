// What a probe found, as tables, and how they are written. docs/probe.md explains each column.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "conformance/targets/devices/device.h"

namespace ulpine::probe {

inline constexpr int findingsFormat = 1;

using Value = std::variant<std::string, std::int64_t, double, std::vector<std::string>>;

struct Cell {
  std::string column;
  Value value;
};

/// A column that does not apply is left out.
using Cells = std::vector<Cell>;

struct Row {
  std::string testCase;
  Cells cells;
};

using Table = std::vector<Row>;

struct Findings {
  std::string target;
  DeviceInfo device;
  Table arithmetic, products, functions;
  /// One cell for each fact about the device as a whole.
  Cells execution;
  /// A device, and the reason.
  std::vector<std::pair<std::string, std::string>> notMeasured;
  /// Whether a crash, a hang or the like is among those reasons.
  bool interrupted = false;

  bool empty() const {
    return arithmetic.empty() && products.empty() && functions.empty() && execution.empty();
  }
};

std::string toText(const Findings& findings);
std::string toJson(const Findings& findings);
/// Of a file that holds `toJson`. Throws InputError.
Findings readFindings(const std::filesystem::path& path);

}  // namespace ulpine::probe
