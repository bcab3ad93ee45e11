// A socket to a Python program. A message is one line of JSON, which bytes may follow.
#pragma once

#include <nlohmann/json.hpp>

#include "conformance/targets/worker/socket.h"

namespace ulpine {

class Channel {
 public:
  /// Takes over `socket`.
  explicit Channel(int socket) : socket_(socket) {}

  /// Small messages wait for `flush`.
  void send(const nlohmann::json& message, std::span<const std::byte> payload = {});
  void flush() { socket_.flush(); }

  nlohmann::json receive();
  void receivePayload(std::span<std::byte> payload) { socket_.read(payload); }

 private:
  Socket socket_;
};

}  // namespace ulpine
