// plain_tile.comp as a peer, on a connection of its own to the device that ours runs on.
#include "kernels/vulkan/runtime/stream.h"
#include "tools/bench/peers/peers.h"

namespace ulpine::bench {
namespace {

namespace vulkan = kernels::vulkan;

constexpr std::uint32_t tileSize = 16;
constexpr std::uint32_t spirv[] =
#include "plain_tile.inc"
    ;

class PlainTile {
 public:
  PlainTile(const Tensor& a, const Tensor& b)
      : m_(a.shape()[0]), k_(a.shape()[1]), n_(b.shape()[1]) {
    for (const Tensor& operand : {a, b, Tensor(Type::f32, {m_, n_})}) {
      const std::span bytes = operand.bytes();
      buffers_.push_back(allocator_.allocate(bytes.size()));
      ranges_.push_back(buffers_.back().range(0, bytes.size()));
      stream_.upload(ranges_.back(), bytes.data());
    }
  }

  void run(unsigned repeats) {
    for (unsigned i = 0; i < repeats; ++i) {
      stream_.dispatch(pipeline_, ranges_, std::array{k_, n_}, {n_ / tileSize, m_ / tileSize, 1});
    }
    stream_.finish();
  }

  Tensor output() {
    Tensor y(Type::f32, {m_, n_});
    stream_.download(ranges_.back(), y.editBytes().data());
    return y;
  }

 private:
  std::uint32_t m_, k_, n_;
  vulkan::Device device_{vulkan::selectAdapter("")};
  vulkan::Allocator allocator_{device_};
  vulkan::Pipeline pipeline_{device_,
                             {.spirv = spirv, .bindings = {{0}, {1}, {2}}, .pushBytes = 8}};
  std::vector<vulkan::Buffer> buffers_;
  std::vector<vulkan::Range> ranges_;
  vulkan::Stream stream_{device_};
};

}  // namespace

Peer plainTileProduct(const Tensor& a, const Tensor& b, unsigned repeats) {
  return {"plain tile", "", [=](Libraries&) {
            const auto tile = std::make_shared<PlainTile>(a, b);
            return contenderOf({[=] { tile->run(repeats); }, [=] { return tile->output(); }});
          }};
}

}  // namespace ulpine::bench
