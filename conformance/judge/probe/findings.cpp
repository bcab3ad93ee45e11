#include "conformance/judge/probe/findings.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "conformance/data/columns.h"
#include "conformance/data/errors.h"
#include "conformance/data/files/field.h"
#include "conformance/data/files/files.h"
#include "conformance/data/files/json.h"

namespace ulpine::probe {
namespace {

using Json = nlohmann::ordered_json;
using Line = std::vector<std::string>;

std::string textOf(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:.3g}", *number);
  if (const auto* count = std::get_if<std::int64_t>(&value)) return std::to_string(*count);
  if (const auto* list = std::get_if<std::vector<std::string>>(&value))
    return list->empty() ? "none" : fmt::format("{}", fmt::join(*list, ", "));
  return std::get<std::string>(value);
}

std::string headingOf(std::string column) {
  std::ranges::replace(column, '_', ' ');
  return column;
}

std::string textOf(const std::string& title, const Table& table) {
  if (table.empty()) return "";
  Line columns;
  for (const Row& row : table) {
    for (const Cell& cell : row.cells) {
      if (std::ranges::count(columns, cell.column) == 0) columns.push_back(cell.column);
    }
  }
  std::vector<Line> lines{{title}};
  for (const std::string& column : columns) lines[0].push_back(headingOf(column));
  for (const Row& row : table) {
    Line& line = lines.emplace_back(Line{"  " + row.testCase});
    for (const std::string& column : columns) {
      const auto cell = std::ranges::find(row.cells, column, &Cell::column);
      line.push_back(cell == row.cells.end() ? "-" : textOf(cell->value));
    }
  }
  return '\n' + aligned(lines);
}

Json jsonOf(const Cells& cells) {
  Json object = Json::object();
  for (const auto& [column, value] : cells) {
    object[column] = std::visit([](const auto& held) { return Json(held); }, value);
    const auto* number = std::get_if<double>(&value);
    if (number && !std::isfinite(*number)) object[column] = std::isnan(*number) ? "nan" : "inf";
  }
  return object;
}

Json jsonOf(const Table& table) {
  Json object = Json::object();
  for (const Row& row : table) object[row.testCase] = jsonOf(row.cells);
  return object;
}

Value valueOf(const Field& cell) {
  if (cell.value().is_array()) return cell.texts();
  if (cell.value().is_string()) return cell.text();
  if (cell.value().is_number_integer()) return cell.value().get<std::int64_t>();
  return cell.number();
}

/// A Field forgets the order of its keys, which `order` keeps.
Cells cellsOf(const Field& object, const Json& order) {
  Cells cells;
  for (const auto& item : order.items()) cells.push_back({item.key(), valueOf(object[item.key()])});
  return cells;
}

Table tableOf(const Field& object, const Json& order) {
  Table table;
  for (const auto& [testCase, cells] : order.items())
    table.push_back({testCase, cellsOf(object[testCase], cells)});
  return table;
}

}  // namespace

std::string toText(const Findings& findings) {
  const DeviceInfo& device = findings.device;
  std::string text = fmt::format("{} on {}{}\n", findings.target, device.name,
                                 device.driver.empty() ? "" : " (" + device.driver + ")");
  text += textOf("Arithmetic", findings.arithmetic) + textOf("Products", findings.products) +
          textOf("Functions", findings.functions);
  std::vector<Line> facts{{"Execution", ""}}, gaps{{"Not measured", ""}};
  for (const auto& [column, value] : findings.execution)
    facts.push_back({"  " + headingOf(column), textOf(value)});
  for (const auto& [testCase, reason] : findings.notMeasured)
    gaps.push_back({"  " + testCase, reason});
  for (const auto& lines : {facts, gaps}) text += lines.size() > 1 ? '\n' + aligned(lines) : "";
  return text;
}

std::string toJson(const Findings& findings) {
  Json gaps = Json::object();
  for (const auto& [testCase, reason] : findings.notMeasured) gaps[testCase] = reason;
  const Json whole{{"format", findingsFormat},
                   {"target", findings.target},
                   {"device", findings.device.name},
                   {"driver", findings.device.driver},
                   {"arithmetic", jsonOf(findings.arithmetic)},
                   {"products", jsonOf(findings.products)},
                   {"functions", jsonOf(findings.functions)},
                   {"execution", jsonOf(findings.execution)},
                   {"not_measured", gaps},
                   {"interrupted", findings.interrupted}};
  return whole.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Findings readFindings(const std::filesystem::path& path) {
  const nlohmann::json parsed = readJson(path);
  try {
    const Field file(parsed);
    file.requireFormat(findingsFormat);
    file.allowOnly({"format", "target", "device", "driver", "arithmetic", "products", "functions",
                    "execution", "not_measured", "interrupted"});
    Json order = Json::parse(readFile(path));
    const auto table = [&](const char* key) { return tableOf(file[key], order[key]); };
    Findings findings{.target = file["target"].text(),
                      .device = DeviceInfo{file["device"].text(), file["driver"].text()},
                      .arithmetic = table("arithmetic"),
                      .products = table("products"),
                      .functions = table("functions"),
                      .execution = cellsOf(file["execution"], order["execution"]),
                      .interrupted = file["interrupted"].flag()};
    const auto reasons = file["not_measured"].textsByKey();
    for (const auto& item : order["not_measured"].items())
      findings.notMeasured.emplace_back(item.key(), reasons.at(item.key()));
    return findings;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot use the findings {}: {}", path.string(), error.what()));
  }
}

}  // namespace ulpine::probe
