#include "conformance/targets/worker/serve.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <fstream>
#include <map>

#include "conformance/data/errors.h"
#include "conformance/targets/worker/excuse.h"
#include "conformance/targets/worker/lifeline.h"
#include "conformance/targets/worker/memory_file.h"
#include "conformance/targets/worker/protocol.h"
#include "conformance/targets/worker/window.h"

namespace ulpine {
namespace {

using protocol::Piece, protocol::Status, protocol::Verb;

void reply(Socket& socket, const auto& value, Status status = Status::done) {
  protocol::put(socket, status);
  protocol::put(socket, value);
  socket.flush();
}

Status statusOf(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error)) return Status::input;
  if (dynamic_cast<const Unavailable*>(&error)) return Status::unavailable;
  if (dynamic_cast<const KernelRaised*>(&error)) return Status::raised;
  return Status::fault;
}

void refuse(Socket& socket, const std::exception& error) {
  reply(socket, std::string_view(error.what()).substr(0, protocol::longestList), statusOf(error));
}

class Server {
 public:
  Server(Socket& socket, DeviceSource source) : socket_(socket), source_(std::move(source)) {}

  void answerNext() {
    switch (take<Verb>()) {
      case Verb::list: return reply(socket_, source_.list());
      case Verb::ingredients:
        return reply(socket_,
                     source_.ingredients ? source_.ingredients() : std::vector<Ingredient>());
      case Verb::open: return open();
      case Verb::supports: return reply(socket_, device().supports(take<Call>()));
      case Verb::allocate: return allocate();
      case Verb::release: return release();
      case Verb::upload: return upload();
      case Verb::run: return run();
      case Verb::fetch: return fetch();
      case Verb::observe: return reply(socket_, device().observe());
    }
    require(false);
  }

 private:
  /// Requests stop making sense once a kernel has read from the socket, or written over this
  /// object.
  static void require(bool sensible) {
    if (!sensible) throw KernelFault(protocol::corruption);
  }

  Device& device() const {
    require(device_ != nullptr);
    return *device_;
  }

  template <class T>
  T take() {
    return protocol::take<T>(socket_);
  }

  Region resolve(Region region) const {
    require(buffers_.contains(region.buffer));
    region.buffer = buffers_.at(region.buffer);
    return region;
  }

  void open() {
    require(device_ == nullptr);
    const auto selector = take<std::string>();
    device_ = source_.open(selector, take<unsigned>());
    reply(socket_, device().info());
  }

  void allocate() {
    const auto id = take<BufferId>();
    const auto bytes = take<std::uint64_t>();
    buffers_[id] = device().allocate(bytes, take<BufferOptions>());
  }

  void release() {
    const auto entry = buffers_.extract(take<BufferId>());
    require(!entry.empty());
    device().release(entry.mapped());
  }

  void upload() {
    const auto [region, at] = take<Piece>();
    device().upload(resolve(region), window_.at(at, region.bytes));
  }

  void run() {
    const auto call = take<Call>();
    auto operands = take<std::vector<Region>>();
    for (Region& operand : operands) operand = resolve(operand);
    device().run(call, operands);
  }

  void fetch() {
    const auto finishFirst = take<bool>();
    const auto pieces = take<std::vector<Piece>>();
    if (finishFirst) device().finish();
    for (const auto& [region, at] : pieces) {
      device().download(resolve(region), window_.at(at, region.bytes));
    }
    reply(socket_, true);
  }

  Socket& socket_;
  Window window_{workerWindow};
  DeviceSource source_;
  std::unique_ptr<Device> device_;
  std::map<BufferId, BufferId> buffers_;  // From the judge's names to the device's.
};

/// So that a kernel's stray `write` cannot change the code that the next worker loads.
void holdStashReadOnly() {
  const int reading = ::open(MemoryFile::pathOf(workerStash).c_str(), O_RDONLY);
  dup2(reading, workerStash);
  close(reading);
}

/// Throws ChannelError when the judge has no more to say.
void answerAll(Socket& socket, const std::function<DeviceSource()>& load) {
  try {
    Server server(socket, load());
    while (true) {
      try {
        server.answerNext();
      } catch (const KernelRaised& error) {
        refuse(socket, error);
      }
    }
  } catch (const ChannelError&) {
    throw;
  } catch (const std::exception& error) {
    refuse(socket, error);
  }
}

}  // namespace

DeviceSource sourceOf(const ulpine_backend& backend) {
  return {[&backend] { return listDevices(backend); },
          [&backend](const std::string& selector, unsigned threads) {
            return openDevice(backend, selector, threads);
          }};
}

void serve(const std::function<DeviceSource()>& load) {
  if (fcntl(workerSocket, F_SETFD, FD_CLOEXEC) != 0) {
    throw InputError("a worker is started by ulpine itself");
  }
  holdLifeline(workerSocket);
  Excuse::heard = true;
  holdStashReadOnly();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Or a crash would take the last words with it.
  // If the system runs out of memory, the judge should live to say so.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const rlimit noCoreFiles{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  Socket socket(workerSocket);
  try {
    answerAll(socket, load);
  } catch (const ChannelError&) {
    endIfOrphaned(workerSocket);
  }
}

}  // namespace ulpine
