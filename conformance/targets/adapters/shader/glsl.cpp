#include "conformance/targets/adapters/shader/glsl.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/worker/memory_file.h"

namespace ulpine::shader {
namespace {

/// glslc writes paths into #line directives without escaping them.
bool upsetsGlslc(const std::filesystem::path& path) {
  return path.string().find_first_of("\"\\") != std::string::npos;
}

/// The path of one of this process's descriptors, as another process reaches it.
std::string forChild(const std::filesystem::path& ours) {
  return fmt::format("/proc/{}/fd/{}", getpid(), ours.filename().string());
}

/// glslc has limits of its own on a workgroup, where the device's should decide. They are lifted
/// only if they get in the way, since a shader can read them.
std::string compileAtAnySize(std::vector<std::string> command, const Compiler& compiler) {
  try {
    return compiler(command, "glslc");
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("see gl_MaxComputeWorkGroupSize") == std::string::npos)
      throw;
  }
  for (const char axis : {'X', 'Y', 'Z'})
    command.push_back(fmt::format("-flimit=MaxComputeWorkGroupSize{} {}", axis, INT32_MAX));
  return compiler(command, "glslc");
}

/// Throws Unavailable if glslc's `message` names an extension that it does not know.
void requireKnownExtensions(const std::string& message) {
  constexpr std::string_view lead = "extension not supported: ";
  if (message.find(lead) == std::string::npos) return;
  const std::size_t start = message.find(lead) + lead.size();
  throw Unavailable(fmt::format("the kernel needs {}, which this glslc lacks:\n{}",
                                message.substr(start, message.find_first_of(" \n", start) - start),
                                message));
}

}  // namespace

std::string compileGlsl(Pass pass, const Compiler& compiler) {
  const std::filesystem::path& source = pass.sources.front();
  const std::string text = readSource(source);
  // glslc cannot read past a byte-order mark either. Such a source reaches it as a copy.
  const bool copied = upsetsGlslc(source) || text != readFile(source);
  const MemoryFile copy(copied ? text : "");
  const std::string path = forChild(MemoryFile::pathOf(copy.descriptor()));
  if (copied) pass.include.insert(pass.include.begin(), ("." / source).parent_path());
  for (std::filesystem::path& folder : pass.include) {
    if (upsetsGlslc(folder)) folder = forChild(plainNameOf(folder));
  }
  std::vector<std::string> command{"glslc", "-fshader-stage=compute", "--target-env=vulkan1.2"};
  if (pass.flags) command.insert(command.end(), pass.flags->begin(), pass.flags->end());
  addPreprocessorFlags(pass, command);
  command.push_back(copied ? path : asOperand(source));
  try {
    return compileAtAnySize(command, compiler);
  } catch (const InputError& error) {
    std::string message = error.what();
    for (std::size_t at = 0; (at = message.find(path + ':', at)) != std::string::npos; ++at)
      message.replace(at, path.size(), source.string());
    requireKnownExtensions(message);
    throw InputError(message);
  }
}

}  // namespace ulpine::shader
