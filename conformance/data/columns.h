// Tables for a terminal.
#pragma once

#include <string>
#include <vector>

namespace ulpine {

/// A line for each row, with its fields in columns two spaces apart. Rows may differ in length.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace ulpine
