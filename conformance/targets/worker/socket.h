// One end of a stream of bytes to another process, buffered both ways.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "conformance/targets/worker/relay.h"

namespace ulpine {

/// The descriptor under which a worker finds its end.
inline constexpr int workerSocket = 3;

struct ChannelError : std::runtime_error {
  enum class Kind { closed, timedOut, garbled };
  explicit ChannelError(Kind kind) : std::runtime_error("the channel broke"), kind(kind) {}
  Kind kind;
};

/// The descriptors of both ends of a new stream. Throws Unavailable.
std::array<int, 2> socketPair();

class Socket {
 public:
  /// Takes over `descriptor`.
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  /// How long the other end may stay silent. At first there is no limit.
  void setPatience(double seconds) { patience_ = seconds; }
  /// Has `watch` called about ten times a second while the socket is in use. It may throw.
  void setWatch(std::function<void()> watch) { watch_ = std::move(watch); }

  /// Keeps `relay`, which outlives the socket, flowing during every wait.
  void setRelay(const Relay& relay) { relay_ = &relay; }

  /// Short writes wait for `flush`, so that a whole case costs few system calls.
  void write(std::span<const std::byte> bytes);
  void flush();
  /// Tells the other end that no more will come.
  void stopSending() const;

  /// Fills `bytes`.
  void read(std::span<std::byte> bytes);

 private:
  static constexpr std::size_t batchBytes = 1 << 16;

  void await(short event);
  void sendAll(std::span<const std::byte> bytes);
  std::span<std::byte> receiveSome(std::span<std::byte> room);

  int descriptor_;
  double patience_ = std::numeric_limits<double>::infinity();
  const Relay* relay_ = nullptr;
  std::function<void()> watch_;
  std::chrono::steady_clock::time_point nextWatch_;
  std::vector<std::byte> outgoing_, incoming_ = std::vector<std::byte>(batchBytes);
  std::span<std::byte> unread_;  // Of `incoming_`.
};

}  // namespace ulpine
