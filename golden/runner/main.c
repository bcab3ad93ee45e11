// ulpine-runner: answers a suite's cases with the backend that it is linked to, on a board that
// cannot run ulpine. It judges no arithmetic; `ulpine golden judge` does that on any other machine.
#include "system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "answer.h"
#include "folder.h"
#include "provenance.h"
#include "supervisor.h"

enum { defaultTimeout = 300 };

static const char usage[] =
    "usage: ulpine-runner [--timeout SECONDS] [--resume] INPUTS OUT [SELECTOR]";

static Job parseCommand(int count, char** words) {
  Job job = {.selector = "", .timeout = defaultTimeout};
  const char** const places[] = {&job.inputs, &job.out, &job.selector};
  size_t placed = 0;
  for (int i = 1; i < count; ++i) {
    if (strcmp(words[i], "--timeout") == 0 && i + 1 < count) {
      char* end = words[++i];
      if (!runnerTakeNumber(&end, &job.timeout) || *end || job.timeout == 0) {
        runnerStop(exitBadInput, "--timeout takes a whole number of seconds, from 1");
      }
    } else if (strcmp(words[i], "--resume") == 0) {
      job.resume = true;
    } else if (words[i][0] != '-' && placed < sizeof places / sizeof *places) {
      *places[placed++] = words[i];
    } else {
      runnerStop(exitBadInput, "unexpected '%s'; %s", words[i], usage);
    }
  }
  if (placed < 2) runnerStop(exitBadInput, "%s", usage);
  return job;
}

/// Counts every answer in the folder, those of earlier runs too, and gives the exit status.
static int summarise(const Job* job) {
  uint64_t counts[outcomeKinds] = {0};
  Index index;
  for (runnerOpenIndex(&index, job->inputs, 0); runnerNextId(&index);) {
    char path[pathBytes];
    runnerAnswerPath(path, index.id);
    ++counts[runnerReadOutcome(path)];
  }
  printf("%" PRIu64 " answered, %" PRIu64 " faulted, %" PRIu64
         " skipped; none is judged until `ulpine golden judge` has seen it\n",
         counts[answered], counts[faulted], counts[skipped]);
  return counts[faulted] ? exitWrong : counts[skipped] ? exitIncomplete : exitPass;
}

int main(int count, char** words) {
  if (count == 2 && strcmp(words[1], "--help") == 0) return puts(usage) < 0 ? exitBadInput : 0;
  Job job = parseCommand(count, words);
  if (*(const unsigned char*)&(uint16_t){1} != 1) {
    runnerStop(exitBadInput, "tensors are little-endian, and this machine is not");
  }
  signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then reported as a full disk is.

  // A kernel may print, whatever has become of the standard streams, and not into a file of ours.
  signal(SIGPIPE, SIG_IGN);
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  job.programHash = runnerHashProgram(words[0]);
  job.suiteHash = runnerCheckSuite(job.inputs);
  runnerOpenFolder(job.out);
  if (!job.resume) runnerRequireCurrentAnswers();
  runnerSupervise(&job);
  return summarise(&job);
}
