// ggml's Vulkan backend as a peer. Its structures stay opaque, so no header of it is needed.
#include <cstdlib>

#include "tools/bench/peers/peers.h"
#include "tools/bench/peers/shared_library.h"

namespace ulpine::bench {
namespace {

using Handle = void*;

/// ggml_init_params, and two values of ggml's enumerations.
struct ContextSettings {
  std::size_t bytes;
  void* memory;
  bool leavesTensorsUnallocated;
};
constexpr int typeF32 = 0, sumsInF32 = 10;

/// ggml multiplies rows by rows, so it gets its weights as it would have stored them.
Tensor transposed(const Tensor& b) {
  const std::size_t k = b.shape()[0], n = b.shape()[1];
  Tensor out(Type::f32, {n, k});
  const auto from = b.view<float>();
  const auto to = out.edit<float>();
  for (std::size_t i = 0; i < from.size(); ++i) to[i % n * k + i / n] = from[i];
  return out;
}

class GgmlProduct {
 public:
  GgmlProduct(const SharedLibrary& ggml, const Tensor& a, const Tensor& b)
      : ggml_(ggml), shape_{a.shape()[0], b.shape()[1]} {
    if (call<int>("ggml_backend_vk_get_device_count") == 0) {
      throw Unavailable("ggml finds no Vulkan device that it can use");
    }
    backend_ = call<Handle>("ggml_backend_vk_init", std::size_t{0});
    context_ = call<Handle>("ggml_init", ContextSettings{1 << 20, nullptr, true});
    const Tensor weights = transposed(b);
    Handle left = declare(weights), right = declare(a);
    output_ = call<Handle>("ggml_mul_mat", context_, left, right);
    call("ggml_mul_mat_set_prec", output_, sumsInF32);
    graph_ = call<Handle>("ggml_new_graph", context_);
    call("ggml_build_forward_expand", graph_, output_);
    buffer_ = call<Handle>("ggml_backend_alloc_ctx_tensors", context_, backend_);
    for (const auto& [tensor, bytes] : {std::pair{left, weights.bytes()}, {right, a.bytes()}}) {
      call("ggml_backend_tensor_set", tensor, bytes.data(), std::size_t{0}, bytes.size());
    }
  }
  GgmlProduct(const GgmlProduct&) = delete;
  ~GgmlProduct() {
    freeBuffer_(buffer_);
    freeContext_(context_);
    freeBackend_(backend_);
  }

  void run(unsigned repeats) const {
    for (unsigned i = 0; i < repeats; ++i) {
      call<int>("ggml_backend_graph_compute_async", backend_, graph_);
    }
    call("ggml_backend_synchronize", backend_);
  }

  Tensor output() const {
    Tensor y(Type::f32, shape_);
    const std::span bytes = y.editBytes();
    call("ggml_backend_tensor_get", output_, bytes.data(), std::size_t{0}, bytes.size());
    return y;
  }

 private:
  template <class Result = void, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return ggml_.find<Result(Arguments...)>(name)(arguments...);
  }

  Handle declare(const Tensor& matrix) const {
    return call<Handle>("ggml_new_tensor_2d", context_, typeF32, std::int64_t(matrix.shape()[1]),
                        std::int64_t(matrix.shape()[0]));
  }

  using Free = void(Handle);
  SharedLibrary ggml_;
  Free* freeBuffer_ = ggml_.find<Free>("ggml_backend_buffer_free");
  Free* freeContext_ = ggml_.find<Free>("ggml_free");
  Free* freeBackend_ = ggml_.find<Free>("ggml_backend_free");
  Shape shape_;
  Handle backend_, context_, output_, graph_, buffer_;
};

}  // namespace

Peer ggmlVulkanProduct(const Tensor& a, const Tensor& b, unsigned repeats) {
  return {"ggml", "ggml", [=](Libraries& libraries) {
            setenv("GGML_VK_VISIBLE_DEVICES", "0", 0);  // Or it passes over a CPU driver.
            const SharedLibrary ggml(libraries.options.ggml,
                                     "conda-forge's llama.cpp has it, and --ggml takes its path");
            libraries.versions["ggml"] =
                fmt::format("ggml {}", ggml.find<const char*()>("ggml_version")());
            const auto product = std::make_shared<GgmlProduct>(ggml, a, b);
            return contenderOf({[=] { product->run(repeats); }, [=] { return product->output(); }});
          }};
}

}  // namespace ulpine::bench
