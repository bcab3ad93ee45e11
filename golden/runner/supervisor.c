#include "supervisor.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "folder.h"

typedef struct {
  int status;  // As from `waitpid`.
  bool hung;
} Ending;

static sigset_t awaited, inheritedMask;

/// Blocks the end of a worker and the requests to stop, so that they can be waited for.
static void blockSignals(void) {
  static const int requests[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  signal(SIGCHLD, SIG_DFL);
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  for (size_t i = 0; i < sizeof requests / sizeof *requests; ++i) {
    struct sigaction inherited;
    sigaction(requests[i], NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&awaited, requests[i]);  // As under nohup.
  }
  sigprocmask(SIG_BLOCK, &awaited, &inheritedMask);
}

static pid_t startWorker(const Job* job, uint64_t position) {
  const pid_t supervisor = getpid(), worker = fork();
  if (worker < 0) runnerCannot("start", "a worker");
  if (worker > 0) return worker;
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // Elsewhere an orphan finishes its case first.
#endif
  if (getppid() != supervisor) _exit(workerRetired);
  sigprocmask(SIG_SETMASK, &inheritedMask, NULL);
  runnerWork(job, position);
}

static void endWorker(pid_t worker) {
  kill(worker, SIGKILL);
  waitpid(worker, NULL, 0);
}

static Ending awaitWorker(pid_t worker, uint64_t timeout) {
  Ending ending = {0, false};
  // Counting waits, and not reading a clock, keeps a suspended board from timing a case out.
  uint64_t position = 0, seconds = 0;
  while (true) {
    const int arrived = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = 1});
    if (arrived == SIGCHLD) {
      if (waitpid(worker, &ending.status, WNOHANG) == worker) return ending;
    } else if (arrived > 0) {
      endWorker(worker);
      runnerDiscardDraft();
      runnerLeaveCase();
      runnerStop(exitIncomplete, "stopped (%s); the run can be resumed", strsignal(arrived));
    } else if (errno == EAGAIN) {
      const Journal journal = runnerReadJournal();
      seconds = journal.running && journal.position == position ? seconds + 1 : 0;
      position = journal.position;
      if (seconds > timeout) break;
    }
  }
  endWorker(worker);
  return (Ending){0, true};
}

/// Says how a worker ended, and whether the code that it was running did that.
static bool isSelfInflicted(Ending ending, uint64_t timeout, char how[textBytes]) {
  if (ending.hung) {
    snprintf(how, textBytes, "the backend hung: no answer in %" PRIu64 " s", timeout);
    return true;
  }
  if (WIFEXITED(ending.status)) {
    snprintf(how, textBytes, "the backend exited with status %d", WEXITSTATUS(ending.status));
    return true;
  }
  const int cause = WTERMSIG(ending.status);
  const bool crashed = cause == SIGSEGV || cause == SIGBUS || cause == SIGFPE || cause == SIGILL ||
                       cause == SIGABRT || cause == SIGTRAP || cause == SIGSYS;
  snprintf(how, textBytes, "the backend %s: %s", crashed ? "crashed" : "was killed",
           strsignal(cause));
  return crashed;
}

/// A worker that ends between cases either says so by its status, or ends the run.
static bool finished(Ending ending, uint64_t timeout) {
  const int status = WIFEXITED(ending.status) ? WEXITSTATUS(ending.status) : -1;
  if (status == workerFinished || status == workerRetired) return status == workerFinished;
  if (status == exitBadInput || status == exitIncomplete) _exit(status);  // It has said why.
  char how[textBytes];
  const bool own = isSelfInflicted(ending, timeout, how);
  runnerStop(own ? exitBadInput : exitIncomplete, "outside any case, %s", how);
}

void runnerSupervise(const Job* job) {
  blockSignals();
  Journal journal = runnerReadJournal();
  for (uint64_t position = 0;; position = journal.position) {
    if (journal.running) {
      journal.running = false;
      runnerWriteJournal(&journal);
    }
    const Ending ending = awaitWorker(startWorker(job, position), job->timeout);
    journal = runnerReadJournal();
    char how[textBytes] = "";
    if (!journal.running) {
      if (finished(ending, job->timeout)) return;
    } else if (isSelfInflicted(ending, job->timeout, how)) {
      memcpy(journal.fault, how, sizeof how);  // The next worker makes it the case's answer.
    }
  }
}
