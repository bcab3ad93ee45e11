#include "conformance/targets/worker/channel.h"

namespace ulpine {

void Channel::send(const nlohmann::json& message, std::span<const std::byte> payload) {
  const std::string line =
      message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  socket_.write(std::as_bytes(std::span(line)));
  socket_.write(payload);
}

nlohmann::json Channel::receive() {
  constexpr std::size_t longestLine = 1 << 20;
  std::string line;
  for (std::byte next{}; next != std::byte('\n'); line += char(next)) {
    if (line.size() > longestLine) throw ChannelError(ChannelError::Kind::garbled);
    socket_.read({&next, 1});
  }
  auto message = nlohmann::json::parse(line, nullptr, false);
  if (!message.is_object()) throw ChannelError(ChannelError::Kind::garbled);
  return message;
}

}  // namespace ulpine
