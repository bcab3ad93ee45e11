#include "conformance/targets/adapters/shader/glsl.h"

#include <fmt/core.h>
#include <unistd.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/programs.h"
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

/// An extension that glslc's `message` says it does not know; or empty.
std::string unknownExtension(const std::string& message) {
  constexpr std::string_view lead = "extension not supported: ";
  if (message.find(lead) == std::string::npos) return "";
  const std::size_t start = message.find(lead) + lead.size();
  return message.substr(start, message.find_first_of(" \n", start) - start);
}

/// Tries each glslc at hand, for as long as they lack an extension.
std::string compileWithAny(std::vector<std::string> command, const Compiler& compiler) {
  const std::vector<std::string> programs = everyProgram(command.front());
  for (std::size_t next = 1;; command.front() = programs[next++]) {
    try {
      return compileAtAnySize(command, compiler);
    } catch (const InputError& error) {
      if (unknownExtension(error.what()).empty() || next >= programs.size()) throw;
    }
  }
}

void renameFile(Module& module, const std::string& from, const std::string& to) {
  for (Instruction& string : module.instructions) {
    if (string.op != spv::OpString || string.text(0) != from) continue;
    string.operands.assign(to.size() / 4 + 1, 0);
    std::ranges::copy(to, reinterpret_cast<char*>(string.operands.data()));
  }
}

}  // namespace

Module compileGlsl(Pass pass, const Compiler& compiler) {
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
  std::vector<std::string> command{"glslc", "-fshader-stage=compute", "--target-env=vulkan1.2",
                                   "-g"};
  if (pass.flags) command.insert(command.end(), pass.flags->begin(), pass.flags->end());
  addPreprocessorFlags(pass, command);
  command.push_back(copied ? path : asOperand(source));
  std::string bytes;
  try {
    bytes = compileWithAny(command, compiler);
  } catch (const InputError& error) {
    std::string message = error.what();
    for (std::size_t at = 0; (at = message.find(path + ':', at)) != std::string::npos; ++at)
      message.replace(at, path.size(), source.string());
    if (unknownExtension(message).empty()) throw InputError(message);
    throw Unavailable(fmt::format("the kernel needs {}, which this glslc lacks; {}:\n{}",
                                  unknownExtension(message), newerToolsAdvice, message));
  }
  Module module = parseModule(bytes, source);
  renameFile(module, path, source);
  return module;
}

}  // namespace ulpine::shader
