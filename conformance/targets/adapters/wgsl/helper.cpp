#include "conformance/targets/adapters/wgsl/helper.h"

#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/targets/worker/python_process.h"

namespace ulpine::wgsl {

extern const char* const helperText;

using nlohmann::json;

class Helper::Connection {
 public:
  json ask(const json& request, std::span<const std::byte> payload = {},
           std::span<const std::span<std::byte>> answers = {}) {
    Channel& channel = python_.channel();
    try {
      channel.send(request, payload);
      channel.flush();
      const json reply = channel.receive();
      if (reply.contains("error")) raise(reply.at("error"), reply.at("message"));
      for (const auto answer : answers) channel.receivePayload(answer);
      return reply.at("value");
    } catch (const ChannelError&) {
      python_.throwLastWords();
    }
  }

 private:
  [[noreturn]] static void raise(const std::string& type, const std::string& message) {
    // wgpu reports a driver's failures as ones of validation too. Those quote no source.
    const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
    const bool internal = (says("Internal error") || says("device is lost")) && !says("┌─");
    if (type == "GPUValidationError" && !internal) throw Rejected(message);
    // A lost device shows as one of these. The rest are troubles of Python's, or of memory.
    if (internal || type == "GPUError" || type == "GPUInternalError" || type == "RuntimeError")
      throw KernelFault("made wgpu fail: " + message);
    throw Unavailable(fmt::format("wgpu stopped with {}: {}", type, message));
  }

  PythonProcess python_{helperText};
};

Helper::Helper(const std::string& selector) {
  std::vector<std::string> adapters;
  try {
    connection_ = std::make_unique<Connection>();
    connection_->ask({{"do", "list_adapters"}}).get_to(adapters);
  } catch (const std::runtime_error& error) {
    throw Unavailable(fmt::format(
        "WGSL needs Python 3.11 or later with wgpu: run `{0} -m pip install wgpu`, or set "
        "ULPINE_PYTHON to a Python that has it. {0}: {1}",
        pythonCommand(), error.what()));
  }
  if (adapters.empty()) {
    throw Unavailable(
        "wgpu finds no Vulkan device; on Debian, install mesa-vulkan-drivers, which has one for "
        "the CPU");
  }
  const std::size_t index = selectDevice("wgpu", adapters, selector);
  const json device = connection_->ask({{"do", "open"}, {"index", index}});
  name_ = adapters[index];
  device.at("driver").get_to(driver_);
  device.at("limits").get_to(limits_);
  device.at("features").get_to(features_);
}

Helper::~Helper() = default;

Helper::Module Helper::compile(const std::string& code) {
  return connection_->ask({{"do", "compile"}, {"code", code}});
}

void Helper::link(Module module, const std::string& entry, const std::vector<Slot>& slots,
                  std::size_t immediateBytes, const std::map<std::string, double>& constants) {
  constexpr std::array accessNames{"uniform", "read-only-storage", "storage"};
  json described = json::array();
  for (const auto& [number, access] : slots)
    described.push_back({{"number", number}, {"access", accessNames.at(std::size_t(access))}});
  connection_->ask({{"do", "link"},
                    {"program", module},
                    {"entry", entry},
                    {"slots", described},
                    {"immediate", immediateBytes},
                    {"constants", constants}});
}

void Helper::run(Module module, const std::vector<Slot>& slots,
                 std::span<std::vector<std::byte>> contents,
                 const std::vector<std::byte>& immediate, const Axes& groups) {
  std::vector<std::size_t> sizes;
  std::vector<std::byte> payload;
  std::vector<std::span<std::byte>> answers;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    sizes.push_back(contents[i].size());
    payload.insert(payload.end(), contents[i].begin(), contents[i].end());
    if (slots[i].access == Access::readWrite) answers.emplace_back(contents[i]);
  }
  connection_->ask({{"do", "run"},
                    {"program", module},
                    {"sizes", sizes},
                    {"groups", groups},
                    {"immediate", immediate}},
                   payload, answers);
}

}  // namespace ulpine::wgsl
