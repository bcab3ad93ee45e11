#include "conformance/targets/worker/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "conformance/data/errors.h"

namespace ulpine {

std::array<int, 2> socketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Unavailable(std::string("cannot connect to another process: ") + strerror(errno));
  }
  return ends;
}

Socket::~Socket() { close(descriptor_); }

void Socket::write(std::span<const std::byte> bytes) {
  if (outgoing_.size() + bytes.size() <= batchBytes) {
    outgoing_.insert(outgoing_.end(), bytes.begin(), bytes.end());
    return;
  }
  flush();
  sendAll(bytes);
}

void Socket::flush() {
  std::vector<std::byte> batch = std::exchange(outgoing_, {});  // Never sent twice, come what may.
  sendAll(batch);
  batch.clear();
  outgoing_ = std::move(batch);
}

void Socket::stopSending() const { shutdown(descriptor_, SHUT_WR); }

void Socket::read(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    if (unread_.empty()) unread_ = receiveSome(incoming_);
    const std::size_t count = std::min(bytes.size(), unread_.size());
    std::copy_n(unread_.data(), count, bytes.data());
    unread_ = unread_.subspan(count);
    bytes = bytes.subspan(count);
  }
}

void Socket::await(short event) {
  constexpr std::chrono::milliseconds interval(100);
  for (double left = 1e3 * patience_; left > 0;) {
    if (watch_ && std::chrono::steady_clock::now() >= nextWatch_) {
      watch_();
      nextWatch_ = std::chrono::steady_clock::now() + interval;
    }
    std::array watched{pollfd{descriptor_, event, 0},
                       pollfd{relay_ ? relay_->readEnd() : -1, POLLIN, 0}};
    const auto wait = int(std::clamp(left, 1.0, watch_ ? double(interval.count()) : 2e9));
    const auto start = std::chrono::steady_clock::now();
    TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), wait));
    if (watched[1].revents != 0) relay_->forward();
    if (watched[0].revents != 0) return;
    // Time for which this process was suspended, or held up by its standard error, counts little.
    const std::chrono::duration<double, std::milli> spent =
        std::chrono::steady_clock::now() - start;
    left -= std::min(spent.count(), double(wait));
  }
  throw ChannelError(ChannelError::Kind::timedOut);
}

void Socket::sendAll(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes = bytes.subspan(sent);
    } else if (errno == EAGAIN) {
      await(POLLOUT);
    } else {
      throw ChannelError(ChannelError::Kind::closed);
    }
  }
}

std::span<std::byte> Socket::receiveSome(std::span<std::byte> room) {
  await(POLLIN);
  const ssize_t received = TEMP_FAILURE_RETRY(recv(descriptor_, room.data(), room.size(), 0));
  if (received <= 0) throw ChannelError(ChannelError::Kind::closed);
  return room.first(received);
}

}  // namespace ulpine
