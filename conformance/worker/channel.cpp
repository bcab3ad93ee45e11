#include "conformance/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace ulpine {
namespace {

constexpr std::size_t batchBytes = 1 << 16;
constexpr std::size_t longestLine = 1 << 20;

}  // namespace

void Channel::setPatience(double seconds) {
  patienceMs_ = int(std::clamp(seconds * 1e3, 1.0, 2e9));
}

Channel::~Channel() { close(socket_); }

void Channel::send(const nlohmann::json& message, std::span<const std::byte> payload) {
  outgoing_ += message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  if (outgoing_.size() + payload.size() <= batchBytes) {
    outgoing_.append(reinterpret_cast<const char*>(payload.data()), payload.size());
    return;
  }
  flush();
  write(payload);
}

void Channel::flush() {
  const std::string batch = std::exchange(outgoing_, {});
  write(std::as_bytes(std::span(batch)));
}

nlohmann::json Channel::receive() {
  std::size_t end = 0;
  while ((end = incoming_.find('\n', consumed_)) == std::string::npos) {
    incoming_.erase(0, std::exchange(consumed_, 0));
    if (incoming_.size() > longestLine) throw ChannelError(ChannelError::Kind::garbled);
    std::array<char, batchBytes> chunk;
    incoming_.append(chunk.data(), readSome(std::as_writable_bytes(std::span(chunk))));
  }
  const char* line = incoming_.data();
  auto message = nlohmann::json::parse(line + consumed_, line + end, nullptr, false);
  consumed_ = end + 1;
  if (!message.is_object()) throw ChannelError(ChannelError::Kind::garbled);
  return message;
}

void Channel::receivePayload(std::span<std::byte> payload) {
  const std::size_t buffered = std::min(payload.size(), incoming_.size() - consumed_);
  std::copy_n(reinterpret_cast<std::byte*>(incoming_.data()) + consumed_, buffered, payload.data());
  consumed_ += buffered;
  payload = payload.subspan(buffered);
  while (!payload.empty()) payload = payload.subspan(readSome(payload));
}

void Channel::await(short event) const {
  pollfd watched{socket_, event, 0};
  if (TEMP_FAILURE_RETRY(poll(&watched, 1, patienceMs_)) == 0) {
    throw ChannelError(ChannelError::Kind::timedOut);
  }
}

void Channel::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes = bytes.subspan(sent);
    } else if (errno == EAGAIN) {
      await(POLLOUT);
    } else {
      throw ChannelError(ChannelError::Kind::closed);
    }
  }
}

std::size_t Channel::readSome(std::span<std::byte> bytes) const {
  await(POLLIN);
  const ssize_t received = TEMP_FAILURE_RETRY(recv(socket_, bytes.data(), bytes.size(), 0));
  if (received <= 0) throw ChannelError(ChannelError::Kind::closed);
  return received;
}

}  // namespace ulpine
