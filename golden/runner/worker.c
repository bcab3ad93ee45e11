#include "worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "device.h"
#include "folder.h"
#include "provenance.h"

/// A kernel that resets the board looks like a power cut, but does it every time.
enum { maxAttempts = 3 };

static void claimFolder(const Job* job, const Source* source) {
  char identity[pathBytes];
  snprintf(identity, sizeof identity,
           "suite %016" PRIx64 "\nbackend %s\ndevice %s\ndriver %s\nprofile %s\nbuild %016" PRIx64
           "\n",
           job->suiteHash, source->backend, source->device, source->driver, source->profile,
           job->programHash);
  runnerClaimFolder(identity);
}

/// The runner's own trouble, such as a full disk, does not count against the case.
static void abandonCase(void) {
  runnerDiscardDraft();
  runnerLeaveCase();
}

static Outcome attempt(const Job* job, const Device* device, const Index* index, bool* lost) {
  static Case subject;
  Journal journal = runnerReadJournal();
  if (journal.position != index->position) journal = (Journal){.position = index->position};
  Outcome outcome = {faulted, ""};
  if (*journal.fault) {
    snprintf(outcome.reason, textBytes, "%s", journal.fault);
  } else if (journal.attempts >= maxAttempts) {
    snprintf(outcome.reason, textBytes, "the runner died in this case %d times in a row",
             maxAttempts);
  } else {
    runnerOpenCase(&subject, job->inputs, index->id);
    ++journal.attempts;
    journal.running = true;
    runnerWriteJournal(&journal);
    outcome = runnerRunCase(device, &subject, lost);
    runnerLeaveCase();
    runnerClose(&subject.file);
  }
  return outcome;
}

/// Whether the device can still be trusted.
static bool answer(const Job* job, const Device* device, const Index* index) {
  char path[pathBytes];
  runnerAnswerPath(path, index->id);
  if (runnerExists(path)) return true;
  bool lost = false;
  const Outcome outcome = attempt(job, device, index, &lost);
  if (outcome.kind != answered) runnerDraftExcuse(&device->source, &outcome);
  if (runnerBackendUsedFiles()) runnerMarkUnseenFiles();
  runnerPublishDraft(path);
  if (outcome.kind == faulted) {
    runnerSay("%s: %s", index->id, outcome.reason);
    // Deleting the answer is then enough to have the case run again.
    runnerWriteJournal(&(Journal){.position = index->position});
  }
  return !lost;
}

RUNNER_ENDS static void leave(int status) {
  fflush(stdout);  // The backend may have printed.
  _exit(status);
}

void runnerWork(const Job* job, uint64_t position) {
  const pid_t supervisor = getppid();
  Device device;
  runnerWatchFiles();
  runnerOpenDevice(&device, job->selector);
  runnerBeforeStop = runnerDiscardDraft;
  claimFolder(job, &device.source);
  runnerBeforeStop = abandonCase;
  Index index;
  for (runnerOpenIndex(&index, job->inputs, position); runnerNextId(&index);) {
    if (getppid() != supervisor || !answer(job, &device, &index)) leave(workerRetired);
  }
  device.backend->close(device.handle);
  leave(workerFinished);
}
