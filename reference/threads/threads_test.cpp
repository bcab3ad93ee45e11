#include "reference/threads/threads.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <vector>

#include "testing.h"

namespace ulpine::reference {
namespace {

TEST_CASE("Nested parallel loops visit every item once") {
  constexpr std::size_t outer = 7, inner = 1000;
  std::vector<std::atomic<int>> visits(outer * inner);
  withThreads(4, [&] {
    parallelFor(outer, [&](std::size_t i) {
      parallelFor(inner, 16, [&](std::size_t begin, std::size_t end) {
        for (std::size_t j = begin; j < end; ++j) ++visits[i * inner + j];
      });
    });
  });
  CHECK(std::all_of(visits.begin(), visits.end(), [](const auto& count) { return count == 1; }));
}

TEST_CASE("A parallel loop passes an exception on") {
  const auto failAtOne = [](std::size_t i) {
    if (i == 77) throw std::out_of_range("77");
  };
  CHECK_THROWS_AS(parallelFor(100, failAtOne), std::out_of_range);
}

TEST_CASE("The thread count is the one asked for, unless a limit allows fewer") {
  const auto countWithin = [](std::size_t allowed) {
    const ThreadLimit limit(allowed);
    std::size_t count = 0;
    withThreads(5, [&] { count = threadCount(); });
    return count;
  };
  CHECK(countWithin(0) == 5);
  CHECK(countWithin(1) == 1);
}

}  // namespace
}  // namespace ulpine::reference
