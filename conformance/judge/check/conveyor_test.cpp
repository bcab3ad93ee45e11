#include "conformance/judge/check/conveyor.h"

#include <atomic>
#include <memory>
#include <stdexcept>

#include "testing.h"

namespace ulpine {
namespace {

using Belt = Conveyor<std::shared_ptr<std::size_t>>;

Belt::Reader readerUpTo(std::size_t count, std::vector<std::size_t>& seen) {
  return [count, &seen](std::size_t, const auto& item) {
    seen.push_back(*item);
    return seen.size() < count;
  };
}

TEST_CASE("Each reader of a conveyor gets every item in order, until it has had enough") {
  std::atomic<std::size_t> made = 0;
  std::vector<std::size_t> all(200), first, second, third;
  std::iota(all.begin(), all.end(), 0);
  const std::vector readers{readerUpTo(3, first), readerUpTo(999, second), readerUpTo(999, third)};
  Belt(std::vector(all.size(), 1.0), {4, 100}, [&](std::size_t at) {
    ++made;
    return std::make_shared<std::size_t>(at);
  }).feed(readers);
  CHECK(first == std::vector<std::size_t>{0, 1, 2});
  CHECK(second == all);
  CHECK(third == all);
  CHECK(made == all.size());
}

TEST_CASE("A conveyor makes no more ahead than it may hold, but always one") {
  const auto [weight, most] = GENERATE(table<double, std::size_t>({{1, 4}, {5, 2}, {1000, 1}}));
  std::atomic<std::size_t> made = 0;
  std::vector<std::size_t> seen;
  Belt(std::vector(50, weight), {4, 10}, [&](std::size_t at) {
    ++made;
    return std::make_shared<std::size_t>(at);
  }).feed(std::vector{readerUpTo(7, seen)});
  CHECK(made == 6 + most);
}

TEST_CASE("A failure anywhere stops a conveyor, and reaches its caller") {
  const auto where = GENERATE(0, 1, 2);
  const auto failAt = [=](int here, std::size_t at) {
    if (here == where && at == 5) throw std::runtime_error("planted");
    return true;
  };
  const std::vector<Belt::Reader> readers{[=](std::size_t at, auto&) { return failAt(0, at); },
                                          [=](std::size_t at, auto&) { return failAt(1, at); }};
  std::atomic<std::size_t> made = 0;
  const auto make = [&](std::size_t at) {
    ++made;
    failAt(2, at);
    return std::make_shared<std::size_t>(at);
  };
  CHECK_THROWS_WITH(Belt(std::vector(100, 1.0), {4, 100}, make).feed(readers), "planted");
  CHECK(made <= 5 + 4);
}

}  // namespace
}  // namespace ulpine
