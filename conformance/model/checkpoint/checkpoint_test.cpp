#include "conformance/model/checkpoint/checkpoint.h"

#include "testing.h"

namespace ulpine {
namespace {

TEST_CASE("A folder has no revisions") {
  CHECK_THROWS_WITH(loadCheckpoint(".", "a", "main"),
                    ". is a folder, and only a model on the hub has revisions");
}

TEST_CASE("A checkpoint names its commit, by which it can be loaded again", "[.full]") {
  const std::string commit = loadCheckpoint("distilbert/distilgpt2", "a").revision;
  REQUIRE(commit.size() == 40);
  CHECK(loadCheckpoint("distilbert/distilgpt2", "a", commit).revision == commit);
}

}  // namespace
}  // namespace ulpine
