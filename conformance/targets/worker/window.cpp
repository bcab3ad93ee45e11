#include "conformance/targets/worker/window.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cerrno>
#include <cstring>
#include <string>

#include "conformance/data/errors.h"

namespace ulpine {

Window::Window(int descriptor) {
  void* mapping = MAP_FAILED;
  // If a kernel could shorten the file, the judge's next access would be a bus error.
  if (ftruncate(descriptor, bytes) == 0 && fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK) == 0) {
    mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  }
  if (mapping == MAP_FAILED) {
    throw Unavailable(std::string("cannot share memory with a worker: ") +
                      (errno == EFBIG ? "`ulimit -f` must allow files of 4 MiB" : strerror(errno)));
  }
  data_ = static_cast<std::byte*>(mapping);
}

Window::~Window() { munmap(data_, bytes); }

std::byte* Window::at(std::size_t offset, std::size_t count) const {
  if (offset > bytes || count > bytes - offset) {
    throw std::out_of_range("a transfer does not fit the worker's window");
  }
  return data_ + offset;
}

}  // namespace ulpine
