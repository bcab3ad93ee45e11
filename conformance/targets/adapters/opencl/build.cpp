#include "conformance/targets/adapters/opencl/build.h"

#include <fmt/core.h>
#include <algorithm>
#include <sstream>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/driver.h"
#include "conformance/targets/adapters/opencl/build_log.h"

namespace ulpine::opencl {
namespace {

namespace fs = std::filesystem;

/// Has the compiler's messages point at the user's file, not at the driver's copy.
std::string lineDirective(const std::string& file, const std::string& line) {
  std::string escaped;
  for (const char letter : file) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return fmt::format("\n#line {} \"{}\"\n", line, escaped);
}

/// Definitions go into the text, since drivers disagree about quoting in their options.
std::string textOf(const Pass& pass) {
  std::string text;
  const std::string& where = pass.where("defines");
  const std::size_t colon = where.rfind(':');
  for (const auto& [name, definition] : pass.defines) {
    text += lineDirective(where.substr(0, colon), where.substr(colon + 1)) +
            fmt::format("#define {} {}", name, definition);
  }
  for (const fs::path& source : pass.sources)
    text += lineDirective(source, "1") + readSource(source) + '\n';
  return text;
}

/// A driver's options are one string, and PoCL splits it at a space even inside quotes.
std::string optionsOf(const Pass& pass) {
  std::string options = "-cl-kernel-arg-info";
  for (const std::string& flag : pass.flags.value_or(std::vector<std::string>()))
    options += ' ' + flag;
  for (const fs::path& source : pass.sources) options += " -I " + plainNameOf(source.parent_path());
  for (const fs::path& folder : pass.include) options += " -I " + plainNameOf(folder);
  return options;
}

Owned<cl_program> buildProgram(const Session& session, const Pass& pass) {
  const std::string text = textOf(pass);
  const char* start = text.c_str();
  auto program =
      create("reading the source", ULPINE_CL(clReleaseProgram),
             ULPINE_CL(clCreateProgramWithSource), session.context(), 1, &start, nullptr);
  cl_device_id device = session.device();
  const cl_int status = ULPINE_CL(clBuildProgram)(program.get(), 1, &device,
                                                  optionsOf(pass).c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  if (status == CL_COMPILER_NOT_AVAILABLE)
    throw Unavailable(fmt::format("this OpenCL device has no compiler; {}", advice));
  const auto log = query<std::string>(ULPINE_CL(clGetProgramBuildInfo), program.get(), device,
                                      CL_PROGRAM_BUILD_LOG);
  if (const std::string feature = missingFeature(log, session.features()); !feature.empty()) {
    throw Unavailable(
        fmt::format("the kernel needs {}, which the device lacks:\n{}", feature, excerptOf(log)));
  }
  if (status != CL_INVALID_BUILD_OPTIONS && !blamesSource(log)) {
    throw Unavailable(fmt::format("the driver could not compile the kernel (error {}):\n{}", status,
                                  excerptOf(log)));
  }
  throw InputError(fmt::format("{}: OpenCL could not compile the kernel:\n{}",
                               pass.where(status == CL_INVALID_BUILD_OPTIONS ? "flags" : "source"),
                               excerptOf(log)));
}

std::string entryOf(cl_program program, const KernelSpec& kernel, const Pass& pass) {
  std::vector<std::string> names;
  std::istringstream list(
      query<std::string>(ULPINE_CL(clGetProgramInfo), program, CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(list, name, ';');) names.push_back(name);
  if (pass.entry.empty() && names.size() == 1) return names.front();
  std::string entry = pass.entry.empty() ? conventionalEntry(kernel) : pass.entry;
  if (std::ranges::count(names, entry) != 0) return entry;
  throw InputError(
      fmt::format("{}: `entry`: {}", pass.where("entry"), unknownName("kernel", entry, names)));
}

}  // namespace

Owned<cl_kernel> buildKernel(const Session& session, const KernelSpec& kernel, const Pass& pass) {
  Owned<cl_kernel> made(nullptr, nullptr);
  building([&] {
    const auto program = buildProgram(session, pass);  // The kernel keeps it alive.
    const std::string entry = entryOf(program.get(), kernel, pass);
    // Unless it is asked for the binary, PoCL leaves machine code until a kernel's first launch.
    query<std::size_t>(ULPINE_CL(clGetProgramInfo), program.get(), CL_PROGRAM_BINARY_SIZES);
    made = create("making the kernel", ULPINE_CL(clReleaseKernel), ULPINE_CL(clCreateKernel),
                  program.get(), entry.c_str());
  });
  return made;
}

}  // namespace ulpine::opencl
