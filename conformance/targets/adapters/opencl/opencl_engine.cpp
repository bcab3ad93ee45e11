// Kernels in OpenCL C, on any device that the system's loader finds.
#include <fmt/core.h>
#include <algorithm>
#include <array>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/driver.h"
#include "conformance/targets/adapters/includes.h"
#include "conformance/targets/adapters/launch.h"
#include "conformance/targets/adapters/opencl/build.h"
#include "conformance/targets/adapters/opencl/oclgrind.h"
#include "conformance/targets/adapters/opencl/parameters.h"

namespace ulpine::opencl {
namespace {

using Extent = std::array<std::size_t, 3>;

class Kernel final : public Program {
 public:
  Kernel(const Session& session, const KernelSpec& kernel, const Pass& pass)
      : session_(session),
        kernel_(kernel),
        pass_(pass),
        handle_(buildKernel(session, kernel, pass)),
        parameters_(checkedParameters(handle_.get(), kernel, pass)),
        declaredLocal_(property<Extent>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)),
        ownLocalBytes_(property<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE)) {
    requireGroups(kernel, pass);
    refuseSubgroupSize(pass);
    if (pass.local.empty() && declaredLocal_[0] == 0) {
      throw InputError(pass.where() +
                       ": `local` is missing, as in local = [\"64\"], and the kernel has no "
                       "reqd_work_group_size");
    }
  }

  std::string refusal(const Invocation& invocation) override {
    const auto largest = session_.property<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    for (const auto& [name, region] : invocation.buffers) {
      if (region.bytes > largest)
        return fmt::format("{} is larger than the device's largest buffer", name);
    }
    return firstOf({workgroupRefusal(invocation.variables),
                    localMemoryRefusal(invocation.variables), constantMemoryRefusal(invocation)});
  }

  void run(const Invocation& invocation) override {
    const Extent local = localOf(invocation.variables);
    const Axes groups = groupsOf(kernel_, pass_, invocation.variables);
    const Extent global{groups[0] * local[0], groups[1] * local[1], groups[2] * local[2]};
    if (std::ranges::count(global, 0) != 0) return;
    Views views;
    for (cl_uint i = 0; i < parameters_.size(); ++i) set(i, invocation, views);
    const cl_uint axes =
        declaredLocal_[0] != 0 ? 3 : std::max(pass_.groups.size(), pass_.local.size());
    require(ULPINE_CL(clEnqueueNDRangeKernel)(session_.queue(), handle_.get(), axes, nullptr,
                                              global.data(), local.data(), 0, nullptr, nullptr),
            "starting the kernel");
    requireOfKernels(ULPINE_CL(clFinish)(session_.queue()), "running the kernel");
    for (const auto& [key, view] : views.regions) session_.takeBack(view.first, view.second.get());
  }

 private:
  /// The memory objects of one call. A region that is passed twice has one, since OpenCL leaves
  /// overlapping sub-buffers undefined.
  struct Views {
    std::map<std::pair<BufferId, std::uint64_t>, std::pair<Region, Owned<cl_mem>>> regions;
    std::vector<Owned<cl_mem>> lists;
  };

  template <class T>
  T property(cl_kernel_work_group_info key) const {
    return query<T>(ULPINE_CL(clGetKernelWorkGroupInfo), handle_.get(), session_.device(), key);
  }

  Extent localOf(const Variables& variables) const {
    const Axes asked = axesOf(pass_.local, variables, 1);
    const Extent local =
        pass_.local.empty() ? declaredLocal_ : Extent{asked[0], asked[1], asked[2]};
    if (declaredLocal_[0] != 0 && local != declaredLocal_) {
      throw InputError(fmt::format("{}: `local` differs from reqd_work_group_size({}, {}, {})",
                                   pass_.where("local"), declaredLocal_[0], declaredLocal_[1],
                                   declaredLocal_[2]));
    }
    return local;
  }

  std::string workgroupRefusal(const Variables& variables) const {
    const Extent local = localOf(variables);
    auto most = session_.property<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    most.resize(3, 1);
    return pastWorkgroupLimit({local[0], local[1], local[2]}, {most[0], most[1], most[2]},
                              property<std::size_t>(CL_KERNEL_WORK_GROUP_SIZE));
  }

  std::string localMemoryRefusal(const Variables& variables) const {
    auto bytes = double(ownLocalBytes_);
    for (const Argument& argument : pass_.args) {
      if (argument.kind == Argument::Kind::local)
        bytes += argument.values.front().expression.evaluate(variables);
    }
    return pastLimit(bytes, "bytes of local memory",
                     double(session_.property<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)));
  }

  std::string constantMemoryRefusal(const Invocation& invocation) const {
    std::uint64_t count = 0, largest = 0;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].space != CL_KERNEL_ARG_ADDRESS_CONSTANT) continue;
      ++count;
      if (pass_.args[i].kind == Argument::Kind::buffer)
        largest = std::max(largest, invocation.buffers.at(pass_.args[i].name).bytes);
    }
    return firstOf(
        {pastLimit(double(count), "constant buffers",
                   session_.property<cl_uint>(CL_DEVICE_MAX_CONSTANT_ARGS)),
         pastLimit(double(largest), "bytes in a constant buffer",
                   double(session_.property<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)))});
  }

  cl_mem viewOf(const Region& region, Views& views) const {
    if (region.bytes == 0) return nullptr;
    const std::pair key(region.buffer, region.offset);
    if (!views.regions.contains(key)) views.regions.try_emplace(key, region, session_.view(region));
    return views.regions.at(key).second.get();
  }

  void set(cl_uint index, const Invocation& invocation, Views& views) const {
    const Argument& argument = pass_.args[index];
    const auto pass = [&](std::size_t bytes, const void* value) {
      const cl_int status = ULPINE_CL(clSetKernelArg)(handle_.get(), index, bytes, value);
      if (status != CL_INVALID_ARG_SIZE) return require(status, "passing an argument");
      throw InputError(fmt::format("{}: argument {} of `args`, {}, cannot take {} bytes",
                                   argument.where, index + 1, parameters_[index].describe(),
                                   bytes));
    };
    if (argument.kind == Argument::Kind::local) {
      const Expression& bytes = argument.values.front().expression;
      return pass(std::size_t(bytes.whole(invocation.variables, 1, 0x1p32)), nullptr);
    }
    auto contents = pack(argument.values, invocation.variables);
    if (parameters_[index].byValue()) return pass(contents.size(), contents.data());
    cl_mem memory = nullptr;
    if (argument.kind == Argument::Kind::buffer) {
      memory = viewOf(invocation.buffers.at(argument.name), views);
    } else if (!contents.empty()) {
      views.lists.push_back(create("making a buffer", ULPINE_CL(clReleaseMemObject),
                                   ULPINE_CL(clCreateBuffer), session_.context(),
                                   CL_MEM_COPY_HOST_PTR, contents.size(), contents.data()));
      memory = views.lists.back().get();
    }
    pass(sizeof(cl_mem), static_cast<const void*>(&memory));
  }

  const Session& session_;
  const KernelSpec& kernel_;
  const Pass& pass_;
  Owned<cl_kernel> handle_;
  std::vector<Parameter> parameters_;
  Extent declaredLocal_;  // Zeros without reqd_work_group_size.
  /// Of its own local variables. Once arguments are set, the driver counts theirs too.
  cl_ulong ownLocalBytes_;
};

class OpenClEngine final : public Engine {
 public:
  explicit OpenClEngine(const std::string& selector) : session_(selector) {}

  DeviceInfo info() const override {
    const auto platform = session_.property<cl_platform_id>(CL_DEVICE_PLATFORM);
    return {.name = session_.property<std::string>(CL_DEVICE_NAME),
            .driver = query<std::string>(ULPINE_CL(clGetPlatformInfo), platform, CL_PLATFORM_NAME) +
                      ' ' + session_.property<std::string>(CL_DRIVER_VERSION),
            .profile = profile(),
            .alignment = session_.property<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
            .fenced = session_.onHost()};
  }

  BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
    return session_.allocate(bytes, options.fence);
  }
  void release(BufferId buffer) override { session_.release(buffer); }
  void upload(const Region& to, const std::byte* from) override { session_.upload(to, from); }
  void download(const Region& from, std::byte* to) override { session_.download(from, to); }
  void finish() override {}  // Every command has been waited for.

  std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass) override {
    return loadOrRefuse([&] { return std::make_unique<Kernel>(session_, kernel, pass); });
  }

 private:
  /// Only a device of the embedded profile may round towards zero.
  std::string profile() const {
    const bool embedded = session_.property<std::string>(CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE";
    const auto arithmetic = session_.property<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    return std::string(embedded ? "opencl_embedded" : "opencl") +
           (arithmetic & CL_FP_ROUND_TO_NEAREST ? "" : ",rounding=directed");
  }

  Session session_;
};

const EngineKind openCl(
    {".cl"}, {"include", "defines", "flags", "args", "groups", "local"},
    [](const std::string& selector) -> std::unique_ptr<Engine> {
      if (SimulatorChoice::parse(selector)) loadOclgrind();
      return std::make_unique<OpenClEngine>(selector);
    },
    traceIncludes);

}  // namespace
}  // namespace ulpine::opencl
