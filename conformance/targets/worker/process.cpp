#include "conformance/targets/worker/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "conformance/data/errors.h"

namespace ulpine {

Process::Process(const std::vector<std::string>& arguments,
                 const std::vector<std::pair<int, int>>& descriptors) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [ours, theirs] : descriptors) {
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) throw Unavailable(fmt::format("cannot run {}: {}", arguments[0], strerror(error)));
}

int Process::stop(std::chrono::milliseconds grace) {
  if (status_) return *status_;
  const auto deadline = std::chrono::steady_clock::now() + grace;
  // Until it is reaped, no other process or group can have its id.
  const auto running = [this] {
    siginfo_t end{};
    return waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0;
  };
  while (running() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  killpg(id_, SIGKILL);
  kill(id_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  status_ = status;
  return status;
}

void throwEnd(int status, const std::string& more) {
  constexpr std::array fromOutside{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU};
  if (WIFSIGNALED(status) && std::ranges::count(fromOutside, WTERMSIG(status)) != 0) {
    throw Unavailable(fmt::format(
        "its process was stopped from outside ({}){}{}", strsignal(WTERMSIG(status)),
        WTERMSIG(status) == SIGKILL ? ", perhaps because the system ran out of memory" : "", more));
  }
  if (WIFSIGNALED(status))
    throw KernelFault(fmt::format("crashed ({}){}", strsignal(WTERMSIG(status)), more));
  throw KernelFault(
      fmt::format("ended the process with exit status {}{}", WEXITSTATUS(status), more));
}

}  // namespace ulpine
