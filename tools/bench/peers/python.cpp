// The peers that are Python packages. They share one process, which runs peers.py.
#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/targets/worker/python_process.h"
#include "tools/bench/peers/peers.h"

namespace ulpine::bench {

extern const char* const peersText;

using nlohmann::json;

class Python {
 public:
  /// Throws Unavailable with whatever went wrong.
  json ask(const json& request, std::span<const std::byte> payload = {}) {
    try {
      process_.channel().send(request, payload);
      process_.channel().flush();
      const json reply = process_.channel().receive();
      if (reply.contains("error")) throw Unavailable(reply.at("error").get<std::string>());
      return reply.at("value");
    } catch (const ChannelError&) {
      try {
        process_.throwLastWords();
      } catch (const KernelFault& end) {
        throw Unavailable(fmt::format("{} {}", pythonCommand(), end.what()));
      }
    }
  }

  Tensor answer(std::size_t function) {
    const json size = ask({{"do", "answer"}, {"function", function}});
    Tensor output(Type::f64, {size.get<std::size_t>()});
    process_.channel().receivePayload(output.editBytes());
    return output;
  }

  /// Has no reply, and waits for the next request.
  void forget(std::size_t function) {
    process_.channel().send({{"do", "forget"}, {"function", function}});
  }

 private:
  PythonProcess process_{peersText};
};

namespace {

Contender enter(Libraries& libraries, const std::string& library, const NamedTensors& inputs,
                const std::string& source) {
  if (!libraries.python) libraries.python = std::make_shared<Python>();
  const std::shared_ptr<Python> python = libraries.python;
  libraries.versions[library] =
      python->ask({{"do", "load"}, {"library", library}, {"threads", libraries.threads}});
  for (const auto& [name, tensor] : inputs) {
    python->ask({{"do", "take"},
                 {"name", name},
                 {"element_bytes", bytesOf(tensor.type())},
                 {"shape", tensor.shape()}},
                tensor.bytes());
  }
  const std::size_t function = python->ask({{"do", "define"}, {"source", source}});
  const std::shared_ptr<Python> user(python.get(), [=](Python*) { python->forget(function); });
  const auto takeTurn = [=](Turn turn) -> double {
    return user->ask({{"do", "take_turn"},
                      {"function", function},
                      {"calls", turn.calls},
                      {"seconds", turn.seconds}});
  };
  return {[=] { return user->answer(function); }, takeTurn};
}

}  // namespace

Peer pythonPeer(const std::string& library, const NamedTensors& inputs, const std::string& function,
                const std::string& variant) {
  return {variant.empty() ? library : library + " " + variant, library,
          [=](Libraries& libraries) { return enter(libraries, library, inputs, function); }};
}

}  // namespace ulpine::bench
