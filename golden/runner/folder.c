#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char* folder;
static char identityPath[pathBytes], journalPath[pathBytes], draftPath[pathBytes],
    markPath[pathBytes];
static int journalFile = -1, draftFile = -1;

static bool holdsAnswers(void) {
  DIR* listing = opendir(folder);
  if (!listing) runnerCannot("read", folder);
  bool found = false;
  for (const struct dirent* entry; !found && (entry = readdir(listing));) {
    const char* suffix = strrchr(entry->d_name, '.');
    found = suffix && strcmp(suffix, ".safetensors") == 0;
  }
  closedir(listing);
  return found;
}

void runnerOpenFolder(const char* path) {
  folder = path;
  runnerJoin(identityPath, folder, "runner", ".txt");
  runnerJoin(journalPath, folder, "runner", ".journal");
  runnerJoin(draftPath, folder, "runner", ".draft");
  runnerJoin(markPath, folder, "runner", ".unseen");
  if (mkdir(folder, 0777) != 0 && errno != EEXIST) runnerCannot("create", folder);
  if (holdsAnswers() && !runnerExists(identityPath)) {
    runnerStop(exitBadInput, "%s holds files that this runner did not write: name a new folder",
               folder);
  }
  journalFile = open(journalPath, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (journalFile < 0) runnerCannot("write", journalPath);
  if (flock(journalFile, LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) runnerSay("waiting for another runner to leave %s", folder);
  if (flock(journalFile, LOCK_EX) != 0) runnerCannot("lock", journalPath);
}

/// The first line of `identity` that the folder does not record, or NULL.
static const char* firstDifference(const char* identity) {
  if (!runnerExists(identityPath)) return identity;
  char recorded[pathBytes] = "";
  InputFile file;
  runnerOpen(&file, identityPath);
  if (file.bytes < sizeof recorded) runnerRead(&file, 0, recorded, file.bytes);
  runnerClose(&file);
  const char* line = identity;
  for (size_t i = 0; identity[i]; ++i) {
    if (identity[i] != recorded[i]) return line;
    if (identity[i] == '\n') line = identity + i + 1;
  }
  return NULL;
}

/// Makes the folder's entries survive a loss of power. Some file systems have no such call.
static void syncFolder(void) {
  const int entries = open(folder, O_RDONLY | O_CLOEXEC);
  if (entries < 0 || (fsync(entries) != 0 && errno != EINVAL)) runnerCannot("write", folder);
  close(entries);
}

void runnerClaimFolder(const char* identity) {
  const char* line = firstDifference(identity);
  if (!line) return;
  if (holdsAnswers()) {
    runnerStop(exitBadInput, "%s holds the answers of another %.*s (see %s): name a new folder",
               folder, (int)strcspn(line, " "), line, identityPath);
  }
  runnerWriteJournal(&(Journal){0});
  runnerStartDraft();
  runnerWriteDraft(identity, strlen(identity));
  runnerPublishDraft(identityPath);
  syncFolder();
}

void runnerMarkUnseenFiles(void) {
  if (runnerExists(markPath)) return;
  const int mark = open(markPath, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (mark < 0) runnerCannot("write", markPath);
  close(mark);
  syncFolder();
}

void runnerRequireCurrentAnswers(void) {
  if (!runnerExists(markPath)) return;
  if (holdsAnswers()) {
    runnerStop(exitBadInput,
               "%s holds answers of a backend that reads files, such as shaders, which may have "
               "changed since: name a new folder, or if none has, give --resume",
               folder);
  }
  unlink(markPath);
}

void runnerAnswerPath(char path[pathBytes], const char* id) {
  runnerJoin(path, folder, id, ".safetensors");
}

void runnerDiscardDraft(void) {
  if (draftFile >= 0) close(draftFile);
  draftFile = -1;
  unlink(draftPath);
}

void runnerStartDraft(void) {
  runnerDiscardDraft();
  draftFile = open(draftPath, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (draftFile < 0) runnerCannot("write", draftPath);
}

void runnerWriteDraft(const void* data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t written = write(draftFile, (const char*)data + done, bytes - done);
    if (written < 0 && errno != EINTR) runnerCannot("write", draftPath);
    if (written > 0) done += written;
  }
}

void runnerPublishDraft(const char* path) {
  if (fsync(draftFile) != 0 || rename(draftPath, path) != 0) runnerCannot("write", path);
  close(draftFile);
  draftFile = -1;
}

Journal runnerReadJournal(void) {
  Journal journal;
  const ssize_t got = runnerCountedRead(journalFile, &journal, sizeof journal, 0);
  if (got < 0) runnerCannot("read", journalPath);
  journal.fault[sizeof journal.fault - 1] = '\0';
  return got == (ssize_t)sizeof journal ? journal : (Journal){0};
}

static void store(const Journal* journal) {
  errno = ENOSPC;  // What a short write means.
  if (pwrite(journalFile, journal, sizeof *journal, 0) != (ssize_t)sizeof *journal) {
    runnerCannot("write", journalPath);
  }
}

void runnerWriteJournal(const Journal* journal) {
  store(journal);
  if (fsync(journalFile) != 0) runnerCannot("write", journalPath);
}

void runnerLeaveCase(void) {
  Journal journal = runnerReadJournal();
  if (!journal.running) return;
  journal.running = journal.attempts = 0;
  store(&journal);
}
