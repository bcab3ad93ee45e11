#include "conformance/targets/worker/relay.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "conformance/data/errors.h"
#include "conformance/data/files/text.h"

namespace ulpine {

Relay::Relay() {
  if (pipe2(ends_.data(), O_CLOEXEC) == 0) return;
  throw Unavailable(std::string("cannot connect to another process: ") + strerror(errno));
}

Relay::~Relay() {
  forward();
  for (const int end : ends_) close(end);
}

void Relay::forward() const {
  int waiting = 0;
  if (ioctl(readEnd(), FIONREAD, &waiting) != 0 || waiting == 0) return;
  std::string text(waiting, '\0');
  text.resize(std::max<ssize_t>(read(readEnd(), text.data(), text.size()), 0));
  say(text);
}

}  // namespace ulpine
