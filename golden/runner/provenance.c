#include "provenance.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char listing[1 << 18];

/// Puts one of the system's tables in `listing`. False if there is none, or it does not fit.
static bool list(const char* path) {
  const int table = open(path, O_RDONLY | O_CLOEXEC);
  if (table < 0) return false;
  size_t length = 0;
  ssize_t got = 0;
  while ((got = runnerCountedRead(table, listing + length, sizeof listing - 1 - length, length)) >
         0)
    length += got;
  close(table);
  listing[length] = '\0';
  return got == 0 && length < sizeof listing - 1;
}

/// Of the files that are mapped, their names, or the contents of those that hold code. 0 if
/// unknown.
static uint64_t hashMappings(bool contents) {
  if (!list("/proc/self/maps")) return 0;
  uint64_t sum = 1;  // A sum, since the order of mappings differs from run to run.
  for (char* rest = listing; rest;) {
    const char* line = strsep(&rest, "\n");  // START-END rwxp OFFSET DEVICE INODE PATH
    const char *path = strchr(line, '/'), *rights = strchr(line, ' ');
    if (!path) continue;
    if (!contents) sum += runnerHashBytes(RUNNER_EMPTY_HASH, path, strlen(path));
    if (contents && rights[3] == 'x' && access(path, R_OK) == 0)
      sum += runnerHashFile(RUNNER_EMPTY_HASH, path);
  }
  return sum;
}

/// How many times this process has read, other than for the runner. -1 if unknown.
static int64_t foreignReads(void) {
  const uint64_t own = runnerOwnReads;
  const char* count = list("/proc/self/io") ? strstr(listing, "syscr:") : NULL;
  return count ? (int64_t)((strtoull(count + strlen("syscr:"), NULL, 10) - own) & INT64_MAX) : -1;
}

static uint64_t mappingsAtStart;
static int64_t readsAtStart;

uint64_t runnerHashProgram(const char* name) {
  static const char self[] = "/proc/self/exe";
  return runnerHashFile(RUNNER_EMPTY_HASH, runnerExists(self) ? self : name) + hashMappings(true);
}

void runnerWatchFiles(void) {
  mappingsAtStart = hashMappings(false);
  readsAtStart = foreignReads();
}

bool runnerBackendUsedFiles(void) {
  return mappingsAtStart == 0 || readsAtStart < 0 || hashMappings(false) != mappingsAtStart ||
         foreignReads() != readsAtStart;
}
