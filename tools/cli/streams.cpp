#include "tools/cli/streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include "conformance/data/errors.h"

namespace ulpine::cli {

void guardStreams() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // `open` gives the lowest free number. Being read-only, the stand-in still refuses to be written.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

void requirePrinted() {
  if (std::cout.flush() && std::fflush(stdout) == 0 && !std::ferror(stdout)) return;
  throw InputError("cannot write to standard output");
}

}  // namespace ulpine::cli
