// The header of a safetensors file: the one shape of JSON that it has, and no other.
#ifndef ULPINE_RUNNER_HEADER_H
#define ULPINE_RUNNER_HEADER_H

#include "system.h"

enum { maxHeaderBytes = 1 << 14, maxTensors = 16, maxMetadata = 32, maxRank = 8 };

typedef struct {
  size_t rank;
  uint64_t extents[maxRank];
} Shape;

typedef struct {
  const char *name, *dtype;
  Shape shape;
  uint64_t offset, bytes;  // In the file.
} StoredTensor;

/// Its strings point into `text`, so it is not to be copied.
typedef struct {
  char text[maxHeaderBytes + 1];
  size_t tensorCount, metadataCount;
  StoredTensor tensors[maxTensors];
  struct {
    const char* key;
    char* value;
  } metadata[maxMetadata];
} Header;

/// Stops unless the header is well formed and its tensors fill the rest of the file exactly.
void runnerReadHeader(Header* header, const InputFile* file);

/// Both give NULL if there is none.
char* runnerMetadata(const Header* header, const char* key);
const StoredTensor* runnerTensor(const Header* header, const char* name);

/// Reads a decimal number and moves past it. False if there is none or it overflows.
bool runnerTakeNumber(char** text, uint64_t* number);

#endif
