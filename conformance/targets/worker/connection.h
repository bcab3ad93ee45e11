// A worker process, as the judge holds it. Whatever goes wrong becomes one of errors.h.
#pragma once

#include <optional>

#include "conformance/data/errors.h"
#include "conformance/targets/worker/process.h"
#include "conformance/targets/worker/protocol.h"
#include "conformance/targets/worker/relay.h"
#include "conformance/targets/worker/window.h"
#include "conformance/targets/worker/worker.h"

namespace ulpine {

class Connection {
 public:
  Connection(const std::string& backend, const WorkerOptions& options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const Window& window() const { return window_; }
  /// How long the worker may stay silent from now on.
  void allow(double seconds) { socket_->setPatience(timeout_ = seconds); }
  /// `bytes` is negative for a buffer that is released.
  void countBuffer(double bytes);

  void tell(protocol::Verb verb, const auto&... arguments) {
    guarded([&] {
      protocol::put(*socket_, verb);
      (protocol::put(*socket_, arguments), ...);
    });
  }

  /// The worker has then dealt with every earlier request too.
  template <class Answer>
  Answer ask(protocol::Verb verb, const auto&... arguments) {
    tell(verb, arguments...);
    return guarded([&] {
      socket_->flush();
      requireDone();
      return protocol::take<Answer>(*socket_);
    });
  }

 private:
  template <class Exchange>
  std::invoke_result_t<Exchange> guarded(Exchange exchange) {
    try {
      try {
        return exchange();
      } catch (const ChannelError& error) {
        explain(error.kind);
      }
    } catch (const KernelFault& fault) {
      if (excuse_.empty()) throw;
      throw Unavailable(excuse_ + ' ' + fault.what());
    }
  }

  void requireDone();
  void watchMemory();
  [[noreturn]] void explain(ChannelError::Kind kind);

  std::string excuse_;  // The culprit of the worker's Excuse, while it has one.
  double timeout_ = 0;
  double mostMemory_, memory_ = 0;  // In bytes, beyond what the buffers explain.
  double bufferBytes_ = 0, mostBufferBytes_ = 0;
  MemoryFile windowFile_;
  Window window_{windowFile_.descriptor()};
  Relay relay_;
  std::optional<Socket> socket_;
  std::optional<Process> process_;
};

}  // namespace ulpine
