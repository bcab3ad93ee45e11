// What an answer says, and its header on disk.
#ifndef ULPINE_RUNNER_ANSWER_H
#define ULPINE_RUNNER_ANSWER_H

#include "suite.h"

/// Who answered.
typedef struct {
  char backend[textBytes], device[textBytes], driver[textBytes], profile[textBytes];
} Source;

typedef enum { answered, skipped, faulted, outcomeKinds } OutcomeKind;

typedef struct {
  OutcomeKind kind;
  char reason[textBytes];
} Outcome;

/// Starts a draft. The bytes of the written operands are to follow, in order.
void runnerDraftAnswer(const Source* source, const Case* testCase, double maxUlp);

/// Makes a draft that has no tensors, and says why.
void runnerDraftExcuse(const Source* source, const Outcome* outcome);

OutcomeKind runnerReadOutcome(const char* path);

#endif
