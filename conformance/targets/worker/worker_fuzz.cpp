// The input's first byte says who reads the rest: a judge that lists devices, a judge that runs a
// case, or a worker. Processes are replaced below, so that the bytes wait in a real socket.
#include <sys/socket.h>
#include <unistd.h>
#include <cmath>
#include <map>

#include "conformance/data/errors.h"
#include "conformance/targets/worker/footprint.h"
#include "conformance/targets/worker/lifeline.h"
#include "conformance/targets/worker/process.h"
#include "conformance/targets/worker/protocol.h"
#include "conformance/targets/worker/serve.h"
#include "conformance/targets/worker/window.h"
#include "conformance/targets/worker/worker.h"
#include "fuzzing.h"

namespace ulpine {
namespace {

using fuzz::require, protocol::Piece, protocol::Status, protocol::Verb;

enum Reader : char { lister, judge, worker, readers };

std::string_view incoming;

/// Gives a descriptor that keeps the socket open, so that its other end can still send.
int speakThrough(int socket) {
  require(write(socket, incoming.data(), incoming.size()) == std::ssize(incoming), "input is sent");
  shutdown(socket, SHUT_WR);
  return dup(socket);
}

std::string encoded(const auto&... values) {
  const auto ends = socketPair();
  Socket from(ends[0]), to(ends[1]);
  (protocol::put(from, values), ...);
  from.flush();
  std::string bytes(1 << 12, '\0');
  bytes.resize(read(ends[1], bytes.data(), bytes.size()));
  return bytes;
}

const Call call{"add", Type::f32, {4}, {0.5F}};

void runCase() {
  const auto device = openInWorker({"any", ""}, {.timeout = 60});
  const DeviceInfo& info = device->info();
  require(info.alignment > 0 && info.subgroupSize > 0, "the judge never divides by zero");
  require(info.alignment <= Window::bytes, "padding does not take the judge's memory");
  require(info.patience > 0 && std::isfinite(info.patience), "a hang can be seen");
  for (int round = 0; round < 2; ++round) {
    const double claimed = device->supports(call).claim.maxUlp;
    require(claimed >= 0 && std::isfinite(claimed), "a claim is a number that can be tested");
    const Region region{device->allocate(16, {}), 0, 16};
    std::array<std::byte, 16> bytes{};
    device->upload(region, bytes.data());
    device->run(call, {&region, 1});
    device->finish();
    device->download(region, bytes.data());
    device->release(region.buffer);
  }
}

/// Touches all that it is given, and refuses what a backend would.
class CheckingDevice final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  Support supports(const Call& asked) override { return {true, asked.op}; }
  BufferId allocate(std::uint64_t bytes, BufferOptions) override {
    if (bytes > 1 << 12) throw Unavailable("too large");
    buffers_[next_].resize(bytes);
    return next_++;
  }
  void release(BufferId buffer) override { require(buffers_.erase(buffer) == 1, "it was live"); }
  void upload(const Region& to, const std::byte* from) override {
    std::copy_n(from, to.bytes, at(to));
  }
  void download(const Region& from, std::byte* to) override {
    std::copy_n(at(from), from.bytes, to);
  }
  void run(const Call&, std::span<const Region> operands) override {
    for (const Region& operand : operands) at(operand);
  }
  void finish() override {}

 private:
  std::byte* at(const Region& region) {
    require(buffers_.contains(region.buffer), "a device is given only its own live buffers");
    auto& buffer = buffers_[region.buffer];
    if (region.offset > buffer.size() || region.bytes > buffer.size() - region.offset) {
      throw InputError("outside the buffer");
    }
    return buffer.data() + region.offset;
  }

  DeviceInfo info_;
  std::map<BufferId, std::vector<std::byte>> buffers_;
  BufferId next_ = 100;
};

/// Keeps others off a worker's fixed descriptors: a sanitizer's symbolizer would lose its pipes.
void reserveDescriptors() {
  for (const int descriptor : {workerSocket, workerStash, workerWindow})
    dup2(STDIN_FILENO, descriptor);
}

void serveAll() {
  static const MemoryFile window;
  const auto ends = socketPair();
  const int judges = speakThrough(ends[0]);
  dup2(ends[1], workerSocket);
  for (const int end : ends) close(end);
  dup2(window.descriptor(), workerWindow);
  // Only this request is short enough for its unread answers to fill the socket.
  const auto list = [judges] {
    std::array<char, 1 << 12> answers{};
    recv(judges, answers.data(), answers.size(), MSG_DONTWAIT);
    return std::vector<DeviceEntry>(1);
  };
  serve([&] {
    return DeviceSource{list, [](auto&, unsigned) { return std::make_unique<CheckingDevice>(); }};
  });
  close(judges);
  reserveDescriptors();
}

}  // namespace

Process::Process(const std::vector<std::string>&, const std::vector<std::pair<int, int>>& handed)
    : id_(speakThrough(handed.front().first)) {}

int Process::stop(std::chrono::milliseconds) {
  if (!status_) close(id_);
  return *(status_ = 0);
}

void throwEnd(int, const std::string&) { throw KernelFault("ended"); }
double memoryOfGroup(pid_t) { return 0; }
double memoryOfMachine() { return 1e9; }
void holdLifeline(int) {}
void endIfOrphaned(int) {}

fuzz::Start fuzz::start() {
  const std::string text = "text", finished = encoded(Status::done, true);
  const std::string opened = encoded(judge, Status::done, DeviceInfo{"cpu", "1.0", "ieee", 64});
  const std::string round =
      encoded(Status::done, Support{true, "", {0.5, true}, "ftz", {"n < 9"}}) + finished + finished;
  const Region region{7, 4, 8};
  return {.seeds = {encoded(lister, Status::done, std::vector<DeviceEntry>{{"a", "b"}, {"c", "d"}}),
                    opened + round + round, opened + round + encoded(Status::fault, text),
                    encoded(worker, Verb::list, Verb::open, text, 1U, Verb::supports, call,
                            Verb::allocate, region.buffer, std::uint64_t(16), BufferOptions(),
                            Verb::upload, Piece{region, 64}, Verb::run, call, std::vector{region},
                            Verb::fetch, true, std::vector{Piece{region, 0}}, Verb::release,
                            region.buffer)},
          .words = {encoded(Status::done), encoded(Status::raised, text), encoded(std::nan("")),
                    encoded(HUGE_VAL), encoded(Window::bytes), encoded(protocol::longestList)}};
}

void fuzz::test(std::string_view input) {
  reserveDescriptors();
  if (input.empty()) return;
  incoming = input.substr(1, 1 << 10);
  const auto reader = Reader(static_cast<unsigned char>(input[0]) % readers);
  if (reader == worker) return serveAll();
  // NOLINTBEGIN(bugprone-empty-catch): these three are how a worker may fail
  try {
    reader == judge ? runCase() : void(listInWorker("any", {}));
  } catch (const KernelFault&) {
  } catch (const InputError&) {
  } catch (const Unavailable&) {
  }
  // NOLINTEND(bugprone-empty-catch)
}

}  // namespace ulpine
