#include "conformance/targets/worker/protocol.h"

#include <cmath>

#include "testing.h"

namespace ulpine {
namespace {

template <class T>
T sentAcross(const T& value) {
  const auto ends = socketPair();
  Socket from(ends[0]), to(ends[1]);
  protocol::put(from, value);
  from.flush();
  return protocol::take<T>(to);
}

TEST_CASE("A worker's description of its device is not believed blindly") {
  CHECK(sentAcross(DeviceInfo{.alignment = maxAlignment}).alignment == maxAlignment);
  for (const DeviceInfo& info : {DeviceInfo{.alignment = 0},
                                 {.alignment = maxAlignment + 1},
                                 {.patience = NAN},
                                 {.patience = INFINITY},
                                 {.subgroupSize = 0}}) {
    CHECK_THROWS_AS(sentAcross(info), ChannelError);
  }
}

TEST_CASE("A claim that nothing could fail is a corrupted message") {
  CHECK(sentAcross(Support{.claim = {0.5}}).claim.maxUlp == 0.5);
  for (const double maxUlp : {NAN, INFINITY, -1.0F}) {
    CHECK_THROWS_AS(sentAcross(Support{.claim = {maxUlp}}), ChannelError);
  }
}

}  // namespace
}  // namespace ulpine
