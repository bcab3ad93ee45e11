#include "header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Header* header;
  const InputFile* file;
  char* at;
} Parser;

static void require(const Parser* parser, bool holds, const char* otherwise) {
  if (holds) return;
  runnerStop(exitBadInput, "%s is not valid safetensors: %s", parser->file->path, otherwise);
}

static void requireRoom(const Parser* parser, size_t used, size_t limit, const char* things) {
  if (used < limit) return;
  runnerStop(exitBadInput, "%s has more than the limit of %zu %s", parser->file->path, limit,
             things);
}

static void skipSpace(Parser* parser) { parser->at += strspn(parser->at, " \t\r\n"); }

static bool take(Parser* parser, char mark) {
  skipSpace(parser);
  if (*parser->at != mark) return false;
  ++parser->at;
  return true;
}

static void expect(Parser* parser, char mark) {
  if (take(parser, mark)) return;
  runnerStop(exitBadInput, "%s is not valid safetensors: byte %td of its header should be '%c'",
             parser->file->path, parser->at - parser->header->text, mark);
}

/// Whether an object or a list that ends in `closer` has a member after its first `count`.
static bool hasMember(Parser* parser, char closer, size_t count) {
  if (take(parser, closer)) return false;
  if (count != 0) expect(parser, ',');
  return true;
}

/// What follows a backslash. Nothing that the runner acts on lies outside ASCII.
static char takeEscape(Parser* parser) {
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  const char letter = *parser->at++;
  const char* known = letter ? strchr(letters, letter) : NULL;
  if (known) return meanings[known - letters];
  require(parser, letter == 'u' && strspn(parser->at, "0123456789abcdefABCDEF") >= 4,
          "a string has a bad escape");
  char digits[5] = "";
  memcpy(digits, parser->at, 4);
  parser->at += 4;
  const long code = strtol(digits, NULL, 16);
  return code > 0 && code < 128 ? (char)code : '?';
}

/// Decodes the string where it lies.
static char* takeString(Parser* parser) {
  expect(parser, '"');
  char *const start = parser->at, *end = start;
  for (char next; (next = *parser->at++) != '"';) {
    require(parser, (unsigned char)next >= ' ', "a string is not closed");
    *end++ = next == '\\' ? takeEscape(parser) : next;
  }
  *end = '\0';
  return start;
}

static const char* takeKey(Parser* parser) {
  const char* key = takeString(parser);
  expect(parser, ':');
  return key;
}

bool runnerTakeNumber(char** text, uint64_t* number) {
  const char* const start = *text;
  for (*number = 0; **text >= '0' && **text <= '9'; ++*text) {
    const unsigned digit = **text - '0';
    if (*number > (UINT64_MAX - digit) / 10) return false;
    *number = *number * 10 + digit;
  }
  return *text - start == 1 || (*text != start && *start != '0');
}

static Shape takeNumbers(Parser* parser) {
  Shape list = {0};
  expect(parser, '[');
  while (hasMember(parser, ']', list.rank)) {
    requireRoom(parser, list.rank, maxRank, "numbers in a list");
    skipSpace(parser);
    require(parser, runnerTakeNumber(&parser->at, &list.extents[list.rank++]),
            "a list holds something other than whole numbers below 2^64");
  }
  return list;
}

static void takeMetadata(Parser* parser) {
  Header* header = parser->header;
  expect(parser, '{');
  while (hasMember(parser, '}', header->metadataCount)) {
    requireRoom(parser, header->metadataCount, maxMetadata, "metadata keys");
    const char* key = takeKey(parser);
    require(parser, !runnerMetadata(header, key), "a metadata key is repeated");
    header->metadata[header->metadataCount].key = key;
    header->metadata[header->metadataCount++].value = takeString(parser);
  }
}

static void takeTensor(Parser* parser, const char* name, uint64_t dataStart) {
  Header* header = parser->header;
  requireRoom(parser, header->tensorCount, maxTensors, "tensors");
  require(parser, !runnerTensor(header, name), "a tensor's name is repeated");
  StoredTensor tensor = {.name = name};
  Shape range = {0};
  bool shaped = false;
  size_t count = 0;
  expect(parser, '{');
  for (; hasMember(parser, '}', count); ++count) {
    const char* key = takeKey(parser);
    if (strcmp(key, "dtype") == 0) {
      tensor.dtype = takeString(parser);
    } else if (strcmp(key, "shape") == 0) {
      tensor.shape = takeNumbers(parser);
      shaped = true;
    } else {
      require(parser, strcmp(key, "data_offsets") == 0, "a tensor has an unknown key");
      range = takeNumbers(parser);
    }
  }
  const uint64_t begin = range.extents[0], end = range.extents[1];
  require(parser, count == 3 && tensor.dtype && shaped && range.rank == 2 && begin <= end,
          "a tensor needs one dtype, one shape and data_offsets of [begin, end]");
  require(parser, end <= parser->file->bytes - dataStart, "it is truncated");
  tensor.offset = dataStart + begin;
  tensor.bytes = end - begin;
  header->tensors[header->tensorCount++] = tensor;
}

/// Each tensor lies within the file, so those that do not overlap fill it if their sizes add up.
static void checkLayout(const Parser* parser, uint64_t dataStart) {
  const StoredTensor* first = parser->header->tensors;
  uint64_t filled = dataStart;
  for (const StoredTensor* a = first; a < first + parser->header->tensorCount; ++a) {
    for (const StoredTensor* b = first; b < a; ++b) {
      require(parser, a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset,
              "two tensors overlap");
    }
    filled += a->bytes;
  }
  require(parser, filled == parser->file->bytes, "some of its bytes belong to no tensor");
}

void runnerReadHeader(Header* header, const InputFile* file) {
  uint64_t length = 0;
  runnerRead(file, 0, &length, sizeof length);
  if (length > maxHeaderBytes) {
    runnerStop(exitBadInput, "%s declares a header of %" PRIu64 " bytes; the limit is %d",
               file->path, length, maxHeaderBytes);
  }
  runnerRead(file, sizeof length, header->text, length);
  header->text[length] = '\0';
  header->tensorCount = header->metadataCount = 0;

  Parser parser = {header, file, header->text};
  const uint64_t dataStart = sizeof length + length;
  bool described = false;
  expect(&parser, '{');
  for (size_t count = 0; hasMember(&parser, '}', count); ++count) {
    const char* key = takeKey(&parser);
    if (strcmp(key, "__metadata__") == 0) {
      require(&parser, !described, "its metadata is repeated");
      takeMetadata(&parser);
      described = true;
    } else {
      takeTensor(&parser, key, dataStart);
    }
  }
  skipSpace(&parser);
  require(&parser, parser.at == header->text + length, "its header goes on after its end");
  checkLayout(&parser, dataStart);
}

char* runnerMetadata(const Header* header, const char* key) {
  for (size_t i = 0; i < header->metadataCount; ++i) {
    if (strcmp(header->metadata[i].key, key) == 0) return header->metadata[i].value;
  }
  return NULL;
}

const StoredTensor* runnerTensor(const Header* header, const char* name) {
  for (size_t i = 0; i < header->tensorCount; ++i) {
    if (strcmp(header->tensors[i].name, name) == 0) return &header->tensors[i];
  }
  return NULL;
}
