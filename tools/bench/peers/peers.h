// The libraries that we race. Each is loaded when a race first needs it, so no other command does.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "tools/bench/bench.h"
#include "tools/bench/contender.h"

namespace ulpine::bench {

/// What `--without` takes.
inline const std::vector<std::string> peerLibraries{"openblas", "onednn",       "numpy",
                                                    "pytorch",  "transformers", "ggml"};

class Python;

/// What the peers of one run share.
struct Libraries {
  Libraries(const Options& options, std::size_t threads) : options(options), threads(threads) {}

  Options options;
  std::size_t threads;
  std::map<std::string, std::string> versions;
  std::shared_ptr<Python> python;
};

struct Peer {
  std::string name;
  std::string library;  ///< One of `peerLibraries`, or empty for a peer that needs none.
  /// Throws Unavailable if the peer is absent, or cannot use as many threads as we do.
  std::function<Contender(Libraries&)> enter;
};

/// a·b, both f32 or both f64.
Peer openBlasProduct(const Tensor& a, const Tensor& b);
/// a·b in f32.
Peer oneDnnProduct(const Tensor& a, const Tensor& b);

/// a·b in f32 on the best Vulkan device. Each call enqueues it `repeats` times, and then waits.
Peer plainTileProduct(const Tensor& a, const Tensor& b, unsigned repeats);
Peer ggmlVulkanProduct(const Tensor& a, const Tensor& b, unsigned repeats);

using NamedTensors = std::map<std::string, Tensor>;

/// `function` is a Python expression for a function of no arguments, which does the work and gives
/// its output. It sees the names in peers.py's `scope`, and `inputs` as the library's own arrays.
/// `variant` tells apart two peers of one library.
Peer pythonPeer(const std::string& library, const NamedTensors& inputs, const std::string& function,
                const std::string& variant = "");

}  // namespace ulpine::bench
