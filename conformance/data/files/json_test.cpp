#include "conformance/data/files/json.h"

#include <nlohmann/json.hpp>

#include "conformance/data/files/field.h"
#include "testing.h"

namespace ulpine {

TEST_CASE("JSON is read as the library reads it, up to the limit on its values") {
  const std::string text = R"({"a": [1, -2, 0.5, [], [[null]], {"b": true}], "c": {}, "d": "é"})";
  CHECK(parseJson(text, "it", 13).dump() == nlohmann::json::parse(text).dump());
  CHECK_THROWS_WITH(parseJson(text, "it", 12), "it has over 12 values");
}

TEST_CASE("A complaint names its place, though an equal value comes earlier") {
  const nlohmann::json file = parseJson(R"({"a": [[7], [7, {"b": 7}]]})", "it");
  const Field last = Field(file)["a"].items().back().items().back();
  CHECK_THROWS_WITH(last["b"].text(), "a[1][1].b is 7, but must be text");
  CHECK_THROWS_WITH(last["c"], "a[1][1].c is missing");
}

}  // namespace ulpine
