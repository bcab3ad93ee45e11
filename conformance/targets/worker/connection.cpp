#include "conformance/targets/worker/connection.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conformance/data/errors.h"
#include "conformance/targets/worker/footprint.h"

namespace ulpine {
namespace {

using namespace std::chrono_literals;

/// Starting may mean compiling.
constexpr double startingSeconds = 600;
constexpr double gigabyte = 1e9;

}  // namespace

Connection::Connection(const std::string& backend, const WorkerOptions& options)
    : mostMemory_(options.memory > 0 ? options.memory * gigabyte : memoryOfMachine() / 2) {
  const auto ends = socketPair();
  socket_.emplace(ends[0]);
  const Socket theirs(ends[1]);
  allow(std::max(options.timeout, startingSeconds));
  const auto stash = options.stash ? options.stash : std::make_shared<MemoryFile>();
  // What a kernel prints must not mix with the report on standard output.
  std::vector<std::string> command{options.program, "worker", "--", backend};
  command.insert(command.end(), options.definitions.begin(), options.definitions.end());
  process_.emplace(command,
                   std::vector<std::pair<int, int>>{{relay_.writeEnd(), STDOUT_FILENO},
                                                    {relay_.writeEnd(), STDERR_FILENO},
                                                    {ends[1], workerSocket},
                                                    {stash->descriptor(), workerStash},
                                                    {windowFile_.descriptor(), workerWindow}});
  socket_->setRelay(relay_);
  socket_->setWatch([this] { watchMemory(); });
}

Connection::~Connection() {
  socket_->stopSending();  // That asks the worker to close its device.
  process_->stop(5s);
}

void Connection::countBuffer(double bytes) {
  bufferBytes_ += bytes;
  mostBufferBytes_ = std::max(mostBufferBytes_, bufferBytes_);
}

void Connection::requireDone() {
  using protocol::Status;
  const auto reason = [this] { return protocol::take<std::string>(*socket_); };
  Status status = Status::excuse;
  while ((status = protocol::take<Status>(*socket_)) == Status::excuse) excuse_ = reason();
  switch (status) {
    case Status::done: return;
    case Status::input: throw InputError(reason());
    case Status::unavailable: throw Unavailable(reason());
    case Status::raised: throw KernelRaised(reason());
    case Status::fault: throw KernelFault(reason());
    case Status::excuse: break;
  }
  throw ChannelError(ChannelError::Kind::garbled);
}

void Connection::watchMemory() {
  // A backend may keep a packed form of each buffer, and an allocator what has been freed.
  memory_ = memoryOfGroup(process_->id()) - 2 * mostBufferBytes_;
  if (memory_ <= mostMemory_) return;
  process_->stop(0s);
  // Another try would cost the machine as much again, so this ends an op as a hang does.
  throw KernelHang(fmt::format("took more than {:.3g} GB of memory (--memory sets the limit)",
                               mostMemory_ / gigabyte));
}

void Connection::explain(ChannelError::Kind kind) {
  if (kind == ChannelError::Kind::closed) {
    try {
      requireDone();  // A worker that gives up says why first.
    } catch (const ChannelError&) {
      throwEnd(process_->stop(5s), "");
    }
  }
  process_->stop(0s);
  if (kind == ChannelError::Kind::timedOut) {
    const std::string held =
        memory_ > gigabyte ? fmt::format(", and took {:.3g} GB of memory", memory_ / gigabyte) : "";
    throw KernelHang(
        fmt::format("gave no answer in {:.3g} s{} (--timeout sets the wait)", timeout_, held));
  }
  throw KernelFault(protocol::corruption);
}

}  // namespace ulpine
