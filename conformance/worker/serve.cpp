#include "conformance/worker/serve.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <csignal>
#include <map>

#include "conformance/devices/raised.h"
#include "conformance/errors.h"
#include "conformance/worker/channel.h"

namespace ulpine {
namespace {

using nlohmann::json;

class Server {
 public:
  Server(Channel& channel, DeviceSource source) : channel_(channel), source_(std::move(source)) {}

  void answer(const json& request) {
    const std::string& verb = request.at("do").get_ref<const std::string&>();
    if (verb == "list") return reply(source_.list());
    if (verb == "open") {
      device_ = source_.open(request.at("selector"), request.at("threads"));
      return reply(device_->info());
    }
    if (verb == "supports") return reply(device_->supports(request.at("call")));
    if (verb == "allocate") {
      buffers_[request.at("id")] = device_->allocate(request.at("bytes"), request.at("options"));
      return;
    }
    if (verb == "release") return device_->release(buffers_.extract(request.at("id")).mapped());
    if (verb == "upload") return upload(resolve(request.at("region")));
    if (verb == "download") return download(resolve(request.at("region")));
    if (verb == "run") return run(request.at("call"), request.at("operands"));
    device_->finish();
    reply(nullptr);
  }

 private:
  void reply(const json& value, std::span<const std::byte> payload = {}) {
    channel_.send({{"value", value}}, payload);
    channel_.flush();
  }

  Region resolve(Region region) const {
    region.buffer = buffers_.at(region.buffer);
    return region;
  }

  std::span<std::byte> staging(std::size_t bytes) {
    if (staging_.size() < bytes) staging_.resize(bytes);
    return {staging_.data(), bytes};
  }

  void upload(const Region& to) {
    channel_.receivePayload(staging(to.bytes));
    device_->upload(to, staging_.data());
  }

  void download(const Region& from) {
    device_->download(from, staging(from.bytes).data());
    reply(nullptr, staging(from.bytes));
  }

  void run(const Call& call, std::vector<Region> operands) {
    for (Region& operand : operands) operand = resolve(operand);
    device_->run(call, operands);
  }

  Channel& channel_;
  DeviceSource source_;
  std::unique_ptr<Device> device_;
  std::map<BufferId, BufferId> buffers_;  // From the judge's names to the device's.
  std::vector<std::byte> staging_;
};

const char* kindOf(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error)) return "input";
  if (dynamic_cast<const Unavailable*>(&error)) return "unavailable";
  return "fault";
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
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A hung kernel must not outlive the judge.
  const rlimit noCoreFiles{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  Channel channel(workerSocket);
  try {
    Server server(channel, load());
    while (true) {
      try {
        server.answer(channel.receive());
      } catch (const KernelRaised& error) {
        channel.send({{"error", "raised"}, {"message", error.what()}});
        channel.flush();
      }
    }
  } catch (const ChannelError&) {
    return;
  } catch (const std::exception& error) {
    channel.send({{"error", kindOf(error)}, {"message", error.what()}});
    channel.flush();
  }
}

}  // namespace ulpine
