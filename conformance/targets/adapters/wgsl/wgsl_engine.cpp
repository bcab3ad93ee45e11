// Shaders in WGSL, through wgpu. Buffers live here, and each dispatch sends what it binds.
#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/driver.h"
#include "conformance/targets/adapters/wgsl/extensions.h"
#include "conformance/targets/adapters/wgsl/interface.h"
#include "conformance/targets/adapters/wgsl/loop_watch.h"
#include "conformance/targets/adapters/wgsl/uniformity.h"
#include "conformance/targets/adapters/wgsl/workgroup.h"

namespace ulpine::wgsl {
namespace {

using Bytes = std::vector<std::byte>;
using Memory = std::map<BufferId, Bytes>;

/// WGSL lets an access past a binding's end touch any other element, or none, and devices differ.
/// Binding this much of what follows a tensor turns it into a stray access, which is always seen.
constexpr std::size_t marginBytes = 256;

std::size_t wholeWords(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

/// wgpu's message without its preamble, and with the user's files for its "wgsl:LINE:COLUMN".
std::string located(const Rejected& error, const Source& source) {
  std::string text = error.what();
  if (const std::size_t call = text.find("In wgpu"); call != std::string::npos)
    text.erase(0, text.find_first_not_of(" \n", text.find('\n', call)));
  const std::string arrow = "┌─ ";
  for (std::size_t at = 0; (at = text.find(arrow, at)) != std::string::npos;) {
    at += arrow.size();
    const std::size_t line = text.find(':', at) + 1, end = text.find(':', line);
    text.replace(at, end - at, source.where(std::strtoul(&text[line], nullptr, 10)));
  }
  return excerptOf(text);
}

using Constants = std::map<std::string, double>;

class Shader final : public Program {
 public:
  Shader(Helper& helper, Memory& memory, const KernelSpec& kernel, const Pass& pass)
      : helper_(helper),
        memory_(memory),
        kernel_(kernel),
        pass_(pass),
        source_(pass.sources),
        directives_(resolveExtensions(source_, helper)),
        module_(compileAsWritten()),
        interface_(matchInterface(source_, kernel, pass)),
        gauge_(source_, *interface_.entry),
        margin_(source_.mentions("arrayLength") ? 0 : marginBytes),
        watched_(helper.deviceName().starts_with("llvmpipe")) {
    const Declaration& entry = *interface_.entry;
    requireGroups(kernel, pass);
    refuseSubgroupSize(pass);
    requireUniformBarriers(source_, entry);
    for (const Binding& binding : interface_.bindings) slots_.push_back(binding.slot);
    while (pass.bindings.contains(spare_.number)) ++spare_.number;
    if (watched_) slots_.push_back(spare_);
    if (const std::string why = bindingsRefusal(); !why.empty()) throw Unavailable(why);
    gaugeModule_ = compileEdited(source_.edited({directives_, gauge_.edits(spare_.number)}));
    module_ = compileEdited(
        source_.edited({directives_, zeroWorkgroupMemory(source_, entry),
                        watched_ ? watchLoops(source_, entry, spare_.number) : Edits()}));
  }

  std::string refusal(const Invocation& invocation) override {
    for (const Binding& binding : interface_.bindings) {
      const auto buffer = invocation.buffers.find(binding.argument->name);
      if (buffer != invocation.buffers.end() && buffer->second.bytes > largest(binding))
        return fmt::format("{} is larger than the device's largest binding", buffer->first);
    }
    const Constants constants = constantsOf(invocation.variables);
    if (!workgroupRefusals_.contains(constants)) {
      blamingManifest(
          [&] { building([&] { workgroupRefusals_[constants] = workgroupRefusal(constants); }); });
    }
    return workgroupRefusals_.at(constants);
  }

  void run(const Invocation& invocation) override {
    const auto most = std::uint32_t(helper_.limit("max-compute-workgroups-per-dimension"));
    const Axes groups = groupsOf(kernel_, pass_, invocation.variables, {most, most, most});
    blamingManifest([&] {
      link(invocation);
      dispatch(invocation, groups);
    });
  }

 private:
  double limit(const char* name) const { return double(helper_.limit(name)); }

  std::uint64_t largest(const Binding& binding) const {
    return helper_.limit(binding.slot.access == Access::uniform
                             ? "max-uniform-buffer-binding-size"
                             : "max-storage-buffer-binding-size");
  }

  Helper::Module compileAsWritten() const {
    try {
      return helper_.compile(source_.edited({directives_}));
    } catch (const Rejected& error) {
      if (const std::string lack = lackBehind(error, source_); !lack.empty()) {
        throw Unavailable(fmt::format("the kernel needs {}, which wgpu or the device lacks:\n{}",
                                      lack, located(error, source_)));
      }
      throw InputError(fmt::format("{}: wgpu could not compile the shader:\n{}",
                                   pass_.where("source"), located(error, source_)));
    }
  }

  Helper::Module compileEdited(const std::string& text) const {
    try {
      return helper_.compile(text);
    } catch (const Rejected& error) {
      throw Unavailable("wgpu compiles the shader, but not with what ulpine adds to it:\n" +
                        located(error, source_));
    }
  }

  void blamingManifest(const std::function<void()>& action) const {
    try {
      action();
    } catch (const Rejected& error) {
      throw InputError(
          fmt::format("{}: wgpu cannot run the shader as the manifest describes it:\n{}",
                      pass_.where(), located(error, source_)));
    }
  }

  std::string bindingsRefusal() const {
    for (const Binding& binding : interface_.bindings) {
      std::string why = firstOf(
          {pastLimit(binding.slot.number + 1.0, "binding numbers",
                     limit("max-bindings-per-bind-group")),
           pastLimit(double(binding.leastBytes), "bytes in a binding", double(largest(binding)))});
      if (!why.empty()) return why;
    }
    const auto uniforms = double(std::ranges::count(slots_, Access::uniform, &Slot::access));
    return firstOf(
        {pastLimit(uniforms, "uniform buffers", limit("max-uniform-buffers-per-shader-stage")),
         pastLimit(double(slots_.size()) - uniforms, "storage buffers",
                   limit("max-storage-buffers-per-shader-stage")),
         pastLimit(double(interface_.immediateBytes), "bytes of immediates",
                   limit("max-immediate-size"))});
  }

  std::string workgroupRefusal(const Constants& constants) const {
    std::vector<std::uint32_t> words(gauge_.words());
    std::array contents{Bytes(4 * words.size())};
    helper_.link(gaugeModule_, WorkgroupGauge::entryName, {spare_}, 0, constants);
    helper_.run(gaugeModule_, {spare_}, contents, {}, {1, 1, 1});
    std::memcpy(words.data(), contents[0].data(), contents[0].size());
    return firstOf({pastWorkgroupLimit(gauge_.size(words),
                                       {helper_.limit("max-compute-workgroup-size-x"),
                                        helper_.limit("max-compute-workgroup-size-y"),
                                        helper_.limit("max-compute-workgroup-size-z")},
                                       helper_.limit("max-compute-invocations-per-workgroup")),
                    pastLimit(gauge_.bytes(words), "bytes of workgroup memory",
                              limit("max-compute-workgroup-storage-size"))});
  }

  Constants constantsOf(const Variables& variables) const {
    Constants constants;
    for (const auto& [key, value] : interface_.constants) {
      value->evaluate(variables);  // Refuses a value that its type cannot hold.
      constants[key] = value->expression.evaluate(variables);
    }
    return constants;
  }

  /// Lavapipe, for one, makes machine code at a pipeline's first dispatch. One of no workgroups has
  /// that done while the shader cannot be to blame.
  void link(const Invocation& invocation) {
    const Constants constants = constantsOf(invocation.variables);
    if (linked_ == constants) return;
    building([&] {
      helper_.link(module_, std::string(interface_.entry->name), slots_,
                   wholeWords(interface_.immediateBytes), constants);
      dispatch(invocation, {});
    });
    linked_ = constants;
  }

  /// The part of this process's memory that a binding stands for; none for a list of values.
  std::span<std::byte> windowOf(const Binding& binding, const Invocation& invocation) const {
    if (binding.argument->kind != Argument::Kind::buffer) return {};
    const Region& region = invocation.buffers.at(binding.argument->name);
    const auto rest = std::span(memory_.at(region.buffer)).subspan(region.offset);
    const std::uint64_t wanted = std::max(wholeWords(region.bytes) + margin_, binding.leastBytes);
    return rest.first(std::min({wanted, largest(binding), std::uint64_t(rest.size())}));
  }

  void dispatch(const Invocation& invocation, const Axes& groups) {
    std::vector<Bytes> contents;
    for (const Binding& binding : interface_.bindings) {
      const auto window = windowOf(binding, invocation);
      Bytes& bytes = contents.emplace_back(pack(binding.argument->values, invocation.variables));
      bytes.insert(bytes.end(), window.begin(), window.end());
      bytes.resize(wholeWords(std::max(bytes.size(), binding.leastBytes)));
    }
    LoopWatch watch;
    if (watched_) std::memcpy(contents.emplace_back(sizeof watch).data(), &watch, sizeof watch);
    Bytes immediate = interface_.immediateBytes ? pack(pass_.push, invocation.variables) : Bytes();
    immediate.resize(wholeWords(interface_.immediateBytes));

    const std::vector<Bytes> sent = contents;
    helper_.run(module_, slots_, contents, immediate, groups);

    if (watched_) std::memcpy(static_cast<void*>(&watch), contents.back().data(), sizeof watch);
    if (watch.cutShort != 0) {
      throw Unavailable(
          "this lavapipe cut the shader's loops short, at 65,535 iterations; a newer Mesa runs "
          "them in full");
    }
    for (std::size_t i = 0; i < interface_.bindings.size(); ++i) {
      const auto window = windowOf(interface_.bindings[i], invocation);
      // Only what changed, since one window's margin may lie in another.
      for (std::size_t at = 0; at < window.size(); ++at) {
        if (contents[i][at] != sent[i][at]) window[at] = contents[i][at];
      }
    }
  }

  Helper& helper_;
  Memory& memory_;
  const KernelSpec& kernel_;
  const Pass& pass_;
  Source source_;
  Edits directives_;
  Helper::Module module_, gaugeModule_ = 0;
  Interface interface_;
  WorkgroupGauge gauge_;
  std::size_t margin_;  // None if the shader asks a binding for its length.
  bool watched_;
  std::vector<Slot> slots_;
  Slot spare_{0, Access::readWrite};  // For the gauge's buffer, and for the loop watch's.
  std::map<Constants, std::string> workgroupRefusals_;
  std::optional<Constants> linked_;
};

class WgslEngine final : public Engine {
 public:
  explicit WgslEngine(const std::string& selector) : helper_(selector) {}

  // Each binding is a buffer of its own, so any offset does.
  DeviceInfo info() const override {
    return {.name = helper_.deviceName(), .driver = helper_.driver(), .profile = "wgsl"};
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions /*options*/) override {
    memory_.try_emplace(nextId_, bytes);
    return nextId_++;
  }
  void release(BufferId buffer) override { memory_.erase(buffer); }
  void upload(const Region& to, const std::byte* from) override {
    std::copy_n(from, to.bytes, memory_.at(to.buffer).data() + to.offset);
  }
  void download(const Region& from, std::byte* to) override {
    std::copy_n(memory_.at(from.buffer).data() + from.offset, from.bytes, to);
  }
  void finish() override {}  // Every dispatch has been waited for.

  std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass) override {
    return loadOrRefuse([&] {
      std::unique_ptr<Program> shader;
      building([&] { shader = std::make_unique<Shader>(helper_, memory_, kernel, pass); });
      return shader;
    });
  }

 private:
  Helper helper_;
  Memory memory_;
  BufferId nextId_ = 0;
};

const EngineKind wgsl({".wgsl"}, {"bindings", "push", "constants", "groups"},
                      [](const std::string& selector) -> std::unique_ptr<Engine> {
                        return std::make_unique<WgslEngine>(selector);
                      });

}  // namespace
}  // namespace ulpine::wgsl
