// The socket between the judge and a worker. A message is one line of JSON; tensor bytes follow it.
#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>
#include <string>

#include "conformance/devices/backend_device.h"

namespace ulpine {

/// The descriptor under which a worker finds its end.
inline constexpr int workerSocket = 3;

struct ChannelError : std::runtime_error {
  enum class Kind { closed, timedOut, garbled };
  explicit ChannelError(Kind kind) : std::runtime_error("the channel broke"), kind(kind) {}
  Kind kind;
};

class Channel {
 public:
  /// Takes over `socket`.
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// How long the other end may stay silent. At first there is no limit.
  void setPatience(double seconds);

  /// Small messages wait for `flush`, so that a whole case costs few system calls.
  void send(const nlohmann::json& message, std::span<const std::byte> payload = {});
  void flush();

  nlohmann::json receive();
  void receivePayload(std::span<std::byte> payload);

 private:
  void await(short event) const;
  void write(std::span<const std::byte> bytes) const;
  std::size_t readSome(std::span<std::byte> bytes) const;

  int socket_;
  int patienceMs_ = -1;
  std::string outgoing_;
  std::string incoming_;
  std::size_t consumed_ = 0;  // Of `incoming_`.
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, op, type, sizes, scalars)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, name, driver, profile, alignment, fenced, patience,
                                   subgroupSize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceEntry, selector, name, judgedByDefault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, maxUlp, repeatable, batchInvariant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Support, supported, reason, claim, profile, restrictions,
                                   declined)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BufferOptions, constant, fence)

inline void to_json(nlohmann::json& json, const Region& region) {
  json = {region.buffer, region.offset, region.bytes};
}
inline void from_json(const nlohmann::json& json, Region& region) {
  region = {json.at(0), json.at(1), json.at(2)};
}

}  // namespace ulpine
