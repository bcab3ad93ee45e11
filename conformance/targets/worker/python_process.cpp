#include "conformance/targets/worker/python_process.h"

#include <unistd.h>
#include <cstdlib>

namespace ulpine {

std::string pythonCommand() {
  const char* chosen = std::getenv("ULPINE_PYTHON");
  return chosen && *chosen ? chosen : "python3";
}

PythonProcess::PythonProcess(const char* program) {
  const auto ends = socketPair();
  channel_.emplace(ends[0]);
  const Channel theirs(ends[1]);
  // -P keeps a wgpu.py or json.py in the user's folder from being imported.
  process_.emplace(std::vector<std::string>{pythonCommand(), "-P", "-c", program},
                   std::vector<std::pair<int, int>>{{ends[1], workerSocket},
                                                    {log_.descriptor(), STDOUT_FILENO},
                                                    {log_.descriptor(), STDERR_FILENO}});
}

void PythonProcess::throwLastWords() {
  const int status = process_->stop(std::chrono::seconds(5));
  const std::string log = log_.read();
  const std::size_t shown = std::min<std::size_t>(log.size(), 500);
  throwEnd(status, (log.empty() ? "" : ", after: ") + log.substr(log.size() - shown));
}

}  // namespace ulpine
