#include "conformance/targets/worker/excuse.h"

#include <fcntl.h>

#include "conformance/targets/worker/lifeline.h"
#include "conformance/targets/worker/process.h"
#include "conformance/targets/worker/protocol.h"

namespace ulpine {
namespace {

/// An answer is sent whole once its request is dealt with, so this never falls inside one.
void announce(const std::string& culprit) noexcept {
  if (!Excuse::heard) return;
  try {
    Socket socket(fcntl(workerSocket, F_DUPFD_CLOEXEC, 0));
    protocol::put(socket, protocol::Status::excuse);
    protocol::put(socket, culprit);
    socket.flush();
  } catch (const ChannelError&) {
    endIfOrphaned(workerSocket);
  }
}

}  // namespace

Excuse::Excuse(const std::string& culprit) { announce(culprit); }
Excuse::~Excuse() { announce(""); }

}  // namespace ulpine
