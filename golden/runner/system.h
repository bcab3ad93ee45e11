// Errors and files. Every source includes this first, since it chooses what libc declares.
// External names start with `runner`, to keep clear of the backend that is linked in.
#ifndef ULPINE_RUNNER_SYSTEM_H
#define ULPINE_RUNNER_SYSTEM_H

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __GNUC__
#define RUNNER_PRINTS(pattern) __attribute__((format(printf, pattern, (pattern) + 1)))
#define RUNNER_ENDS __attribute__((noreturn))
#else
#define RUNNER_PRINTS(pattern)
#define RUNNER_ENDS
#endif

enum { exitPass = 0, exitWrong = 1, exitBadInput = 2, exitIncomplete = 3 };

enum {
  pathBytes = 4096,
  textBytes = 256,       // Of a reason, or of a name that the backend gives.
  chunkBytes = 1 << 16,  // No more of a tensor than this is ever in the runner's own memory.
};

/// Writes one line to standard error.
RUNNER_PRINTS(1) void runnerSay(const char* pattern, ...);

/// Says why, calls `runnerBeforeStop` if it is set, and ends the process.
RUNNER_ENDS RUNNER_PRINTS(2) void runnerStop(int status, const char* pattern, ...);
extern void (*runnerBeforeStop)(void);

/// Stops with "cannot VERB PATH" and the text of `errno`.
RUNNER_ENDS void runnerCannot(const char* verb, const char* path);

/// path = folder/name + suffix
void runnerJoin(char path[pathBytes], const char* folder, const char* name, const char* suffix);

bool runnerExists(const char* path);

/// A regular file, open for reading.
typedef struct {
  char path[pathBytes];
  int descriptor;
  uint64_t bytes;
} InputFile;

/// `pread`, counted in `runnerOwnReads`. The runner reads in no other way.
ssize_t runnerCountedRead(int descriptor, void* to, size_t bytes, uint64_t offset);
extern uint64_t runnerOwnReads;

void runnerOpen(InputFile* file, const char* path);
void runnerRead(const InputFile* file, uint64_t offset, void* to, size_t bytes);
void runnerClose(InputFile* file);

/// Both extend a 64-bit FNV-1a hash. It tells apart files that were mixed up, not files that were
/// made to collide.
uint64_t runnerHashBytes(uint64_t hash, const void* data, size_t bytes);
uint64_t runnerHashFile(uint64_t hash, const char* path);
#define RUNNER_EMPTY_HASH UINT64_C(0xcbf29ce484222325)

/// The length of the chunk that starts `done` bytes into `total`.
static inline size_t chunkAt(uint64_t done, uint64_t total) {
  return total - done < chunkBytes ? (size_t)(total - done) : (size_t)chunkBytes;
}

#endif
