#include "conformance/targets/worker/lifeline.h"

#include <poll.h>
#include <unistd.h>
#include <chrono>
#include <csignal>
#include <thread>

namespace ulpine {
namespace {

void endGroupAtHangUp(int socket, int patienceMs) {
  pollfd watched{socket, 0, 0};
  TEMP_FAILURE_RETRY(poll(&watched, 1, patienceMs));
  if ((watched.revents & POLLHUP) == 0) return;
  // A compiler that is asked first removes its temporary files.
  std::signal(SIGTERM, SIG_IGN);
  killpg(getpid(), SIGTERM);
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  killpg(getpid(), SIGKILL);
}

}  // namespace

// PR_SET_PDEATHSIG would reach no grandchild, and fires when the parent's thread ends.
void holdLifeline(int socket) {
  setpgid(0, 0);
  std::signal(SIGTTOU, SIG_IGN);  // A kernel may still print, from outside the terminal's group.
  std::thread(endGroupAtHangUp, socket, -1).detach();
}

void endIfOrphaned(int socket) { endGroupAtHangUp(socket, 0); }

}  // namespace ulpine
