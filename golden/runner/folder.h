// The folder of answers. Its files appear whole or not at all, and its journal outlives a kill.
#ifndef ULPINE_RUNNER_FOLDER_H
#define ULPINE_RUNNER_FOLDER_H

#include "system.h"

/// Makes the folder if need be, and waits until no other runner is using it.
void runnerOpenFolder(const char* path);

/// Stops if the folder holds answers that were made under another `identity`.
void runnerClaimFolder(const char* identity);

/// Records that answers depend on files that the identity does not cover.
void runnerMarkUnseenFiles(void);
/// Stops if the folder holds such answers.
void runnerRequireCurrentAnswers(void);

void runnerAnswerPath(char path[pathBytes], const char* id);

/// There is one draft at a time. Starting another discards it.
void runnerStartDraft(void);
void runnerWriteDraft(const void* data, size_t bytes);
/// Gives the draft its name, once all of it is on the disk.
void runnerPublishDraft(const char* path);
void runnerDiscardDraft(void);

/// The case that last went to the backend. It is smaller than a disk's sector, so it is not torn.
typedef struct {
  uint64_t position;      // In the index.
  uint32_t attempts;      // In a row, that have not come back.
  uint32_t running;       // Non-zero while the present worker is in the case.
  char fault[textBytes];  // How the last one ended, if that was seen to be the kernel's doing.
} Journal;

Journal runnerReadJournal(void);
/// Returns once it is on the disk, since the case may be about to reset the board.
void runnerWriteJournal(const Journal* journal);
/// Notes that the case came back, or was stopped through no fault of its own.
void runnerLeaveCase(void);

#endif
