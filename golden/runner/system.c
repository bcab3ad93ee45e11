#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void (*runnerBeforeStop)(void);

static void say(const char* pattern, va_list arguments) {
  char line[2 * pathBytes];
  vsnprintf(line, sizeof line, pattern, arguments);
  // The line may quote a file, whose control characters must not reach a terminal.
  for (char* at = line; *at; ++at) {
    if ((unsigned char)*at < ' ') *at = '?';
  }
  fprintf(stderr, "ulpine-runner: %s\n", line);
}

void runnerSay(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  say(pattern, arguments);
  va_end(arguments);
}

void runnerStop(int status, const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  say(pattern, arguments);
  va_end(arguments);
  void (*const tidy)(void) = runnerBeforeStop;
  runnerBeforeStop = NULL;  // It may itself have to stop.
  if (tidy) tidy();
  _exit(status);
}

void runnerCannot(const char* verb, const char* path) {
  runnerStop(exitBadInput, "cannot %s %s: %s", verb, path, strerror(errno));
}

void runnerJoin(char path[pathBytes], const char* folder, const char* name, const char* suffix) {
  if (snprintf(path, pathBytes, "%s/%s%s", folder, name, suffix) >= pathBytes) {
    runnerStop(exitBadInput, "a path in %.80s... is longer than %d bytes", folder, pathBytes - 1);
  }
}

bool runnerExists(const char* path) {
  if (access(path, F_OK) == 0) return true;
  if (errno != ENOENT) runnerCannot("look for", path);
  return false;
}

uint64_t runnerOwnReads;

ssize_t runnerCountedRead(int descriptor, void* to, size_t bytes, uint64_t offset) {
  ++runnerOwnReads;
  return pread(descriptor, to, bytes, offset);
}

void runnerOpen(InputFile* file, const char* path) {
  struct stat status;
  snprintf(file->path, sizeof file->path, "%s", path);
  file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // A pipe would block.
  if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) runnerCannot("read", path);
  if (!S_ISREG(status.st_mode)) runnerStop(exitBadInput, "%s is not a regular file", path);
  file->bytes = status.st_size;
}

void runnerRead(const InputFile* file, uint64_t offset, void* to, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t got =
        runnerCountedRead(file->descriptor, (char*)to + done, bytes - done, offset + done);
    if (got == 0) runnerStop(exitBadInput, "%s is truncated", file->path);
    if (got < 0 && errno != EINTR) runnerCannot("read", file->path);
    if (got > 0) done += got;
  }
}

void runnerClose(InputFile* file) { close(file->descriptor); }

uint64_t runnerHashBytes(uint64_t hash, const void* data, size_t bytes) {
  const unsigned char* byte = data;
  for (size_t i = 0; i < bytes; ++i) hash = (hash ^ byte[i]) * UINT64_C(0x100000001b3);
  return hash;
}

uint64_t runnerHashFile(uint64_t hash, const char* path) {
  static unsigned char chunk[chunkBytes];
  InputFile file;
  runnerOpen(&file, path);
  for (uint64_t done = 0; done < file.bytes; done += chunkBytes) {
    const size_t bytes = chunkAt(done, file.bytes);
    runnerRead(&file, done, chunk, bytes);
    hash = runnerHashBytes(hash, chunk, bytes);
  }
  runnerClose(&file);
  return hash;
}
