#include "conformance/adapters/compiler.h"

#include <fmt/format.h>
#include <unistd.h>

#include "conformance/errors.h"
#include "conformance/worker/memory_file.h"
#include "conformance/worker/process.h"

namespace ulpine {

std::string runCompiler(std::vector<std::string> command, const std::string& package) {
  constexpr std::size_t mostMessageBytes = 6000;
  constexpr int theirOutput = 63;  // Above any descriptor of ours, so that none is overwritten.
  const MemoryFile output, messages;
  command.insert(command.end(), {"-o", MemoryFile::pathOf(theirOutput)});
  int status = 0;
  try {
    Process compiler(command, {{messages.descriptor(), STDOUT_FILENO},
                               {messages.descriptor(), STDERR_FILENO},
                               {output.descriptor(), theirOutput}});
    status = compiler.stop(std::chrono::minutes(10));
  } catch (const Unavailable& reason) {
    throw Unavailable(fmt::format("{}; on Debian, install {}", reason.what(), package));
  }
  if (status == 0) return output.read();
  std::string text = messages.read().substr(0, mostMessageBytes);
  text.erase(text.find_last_not_of('\n') + 1);
  throw InputError(fmt::format("{} could not compile the kernel:\n{}", command.front(), text));
}

std::string compile(const std::vector<std::string>& command, const std::string& package) {
  return stashed(fmt::format("{}", fmt::join(command, "\n")),
                 [&] { return runCompiler(command, package); });
}

}  // namespace ulpine
