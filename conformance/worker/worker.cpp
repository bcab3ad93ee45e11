#include "conformance/worker/worker.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>
#include <array>
#include <cstring>
#include <filesystem>

#include "conformance/devices/raised.h"
#include "conformance/errors.h"
#include "conformance/worker/channel.h"
#include "conformance/worker/process.h"

namespace ulpine {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

/// Starting may mean compiling.
constexpr double startingSeconds = 600;
/// What a call may take beyond its device's patience: plain loops on a busy machine stay far
/// inside.
constexpr double secondsPerByte = 4e-6;

/// A worker process and the channel to it. Whatever goes wrong becomes one of errors.h.
class Connection {
 public:
  Connection(const std::string& backend, const WorkerOptions& options) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw Unavailable(fmt::format("cannot connect to a worker: {}", strerror(errno)));
    }
    channel_.emplace(ends[0]);
    allow(std::max(options.timeout, startingSeconds));
    const auto stash = options.stash ? options.stash : std::make_shared<MemoryFile>();
    const Channel theirs(ends[1]);
    // What a kernel prints must not mix with the report on standard output.
    process_.emplace(std::vector<std::string>{options.program, "worker", "--", backend},
                     std::vector<std::pair<int, int>>{{ends[1], workerSocket},
                                                      {stash->descriptor(), workerStash},
                                                      {STDERR_FILENO, STDOUT_FILENO}});
  }

  ~Connection() {
    channel_.reset();  // Hanging up asks the worker to close its device.
    process_->stop(5s);
  }

  void allow(double seconds) { channel_->setPatience(timeout_ = seconds); }

  void tell(const json& message, std::span<const std::byte> payload = {}) {
    guarded([&] { channel_->send(message, payload); });
  }

  template <class Value>
  Value ask(const json& message, std::span<std::byte> payload = {}) {
    return guarded([&] {
      channel_->send(message);
      channel_->flush();
      auto value = receive().get<Value>();
      channel_->receivePayload(payload);
      return value;
    });
  }

 private:
  json receive() {
    json reply = channel_->receive();
    if (!reply.contains("error")) return std::move(reply.at("value"));
    const std::string message = reply.at("message");
    if (reply["error"] == "input") throw InputError(message);
    if (reply["error"] == "unavailable") throw Unavailable(message);
    if (reply["error"] == "raised") throw KernelRaised(message);
    throw KernelFault(message);
  }

  template <class Exchange>
  std::invoke_result_t<Exchange> guarded(Exchange exchange) {
    try {
      return exchange();
    } catch (const ChannelError& error) {
      explain(error.kind);
    } catch (const json::exception&) {
      explain(ChannelError::Kind::garbled);
    }
  }

  [[noreturn]] void explain(ChannelError::Kind kind) {
    if (kind == ChannelError::Kind::closed) {
      try {
        receive();  // A worker that gives up says why first.
      } catch (const ChannelError&) {
        throw KernelFault(describeEnd(process_->stop(5s)));
      }
    }
    process_->stop(0s);
    if (kind == ChannelError::Kind::timedOut) {
      throw KernelHang(
          fmt::format("gave no answer in {:.3g} s (--timeout sets the wait)", timeout_));
    }
    throw KernelFault("corrupted its worker's messages");
  }

  double timeout_ = 0;
  std::optional<Channel> channel_;
  std::optional<Process> process_;
};

class WorkerDevice final : public Device {
 public:
  WorkerDevice(const Target& target, const WorkerOptions& options)
      : worker_(target.backend, options),
        info_(worker_.ask<DeviceInfo>(
            {{"do", "open"}, {"selector", target.selector}, {"threads", options.threads}})),
        timeout_(options.timeout) {}

  const DeviceInfo& info() const override { return info_; }

  Support supports(const Call& call) override {
    return worker_.ask<Support>({{"do", "supports"}, {"call", call}});
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
    worker_.tell({{"do", "allocate"}, {"id", nextId_}, {"bytes", bytes}, {"options", options}});
    return nextId_++;
  }

  void release(BufferId buffer) override { worker_.tell({{"do", "release"}, {"id", buffer}}); }

  void upload(const Region& to, const std::byte* from) override {
    worker_.tell({{"do", "upload"}, {"region", to}}, {from, to.bytes});
  }

  void download(const Region& from, std::byte* to) override {
    worker_.ask<std::nullptr_t>({{"do", "download"}, {"region", from}}, {to, from.bytes});
  }

  void run(const Call& call, std::span<const Region> operands) override {
    const std::vector regions(operands.begin(), operands.end());
    for (const Region& region : regions) pendingBytes_ += double(region.bytes);
    worker_.allow(timeout_ > 0 ? timeout_ : info_.patience + secondsPerByte * pendingBytes_);
    worker_.tell({{"do", "run"}, {"call", call}, {"operands", regions}});
  }

  void finish() override {
    worker_.ask<std::nullptr_t>({{"do", "finish"}});
    pendingBytes_ = 0;
  }

 private:
  Connection worker_;
  DeviceInfo info_;
  double timeout_;
  double pendingBytes_ = 0;  // Of the operands of the calls since the last `finish`.
  BufferId nextId_ = 0;
};

}  // namespace

Target Target::parse(const std::string& text) {
  // What follows a Python file may hold a colon of its own, as in device=cuda:1.
  const std::size_t python = text.rfind(".py:");
  const std::size_t colon = python == std::string::npos ? text.rfind(':') : python + 3;
  std::error_code ignored;
  if (colon == std::string::npos || std::filesystem::exists(text, ignored)) return {text, ""};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

std::vector<DeviceEntry> listInWorker(const std::string& backend, const WorkerOptions& options) {
  return Connection(backend, options).ask<std::vector<DeviceEntry>>({{"do", "list"}});
}

std::unique_ptr<Device> openInWorker(const Target& target, const WorkerOptions& options) {
  return std::make_unique<WorkerDevice>(target, options);
}

}  // namespace ulpine
