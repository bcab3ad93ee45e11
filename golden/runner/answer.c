#include "answer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "folder.h"

static const char* const excuseKeys[] = {[skipped] = "skipped", [faulted] = "fault"};

/// The header being made. The limits on names, shapes and texts keep it within its size.
static char text[maxHeaderBytes];
static size_t length;

RUNNER_PRINTS(1) static void append(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  length += vsnprintf(text + length, sizeof text - length, pattern, arguments);
  va_end(arguments);
  if (length >= sizeof text) runnerStop(exitBadInput, "an answer's header is too long");
}

/// The length of the UTF-8 character at `at`, or 0 if it is ill-formed (RFC 3629, section 4).
static int characterBytes(const unsigned char* at) {
  if (at[0] < 0x80) return 1;
  if (at[0] < 0xC2 || at[0] > 0xF4) return 0;
  const int bytes = at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
  const int low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
  const int high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
  if (at[1] < low || at[1] > high) return 0;
  for (int i = 2; i < bytes; ++i) {
    if ((at[i] & 0xC0) != 0x80) return 0;
  }
  return bytes;
}

/// `value` is the backend's, and may have been cut off within a character.
static void appendPair(const char* before, const char* key, const char* value) {
  append("%s\"%s\":\"", before, key);
  for (const unsigned char* at = (const unsigned char*)value; *at;) {
    const int bytes = characterBytes(at);
    if (*at < ' ' || *at == '"' || *at == '\\') {
      append("\\u%04x", *at);
    } else {
      append("%.*s", bytes ? bytes : 1, bytes ? (const char*)at : "?");
    }
    at += bytes ? bytes : 1;
  }
  append("\"");
}

static void startHeader(const Source* source) {
  length = 0;
  appendPair("{\"__metadata__\":{", "backend", source->backend);
  appendPair(",", "device", source->device);
  appendPair(",", "driver", source->driver);
  if (*source->profile) appendPair(",", "profile", source->profile);
}

static void draftHeader(void) {
  while (length % 8 != 0) append(" ");
  const uint64_t prefix = length;
  runnerStartDraft();
  runnerWriteDraft(&prefix, sizeof prefix);
  runnerWriteDraft(text, length);
}

void runnerDraftAnswer(const Source* source, const Case* subject, double maxUlp) {
  startHeader(source);
  append(",\"inputs_hash\":\"%016" PRIx64 "\"",
         runnerHashFile(RUNNER_EMPTY_HASH, subject->file.path));
  if (maxUlp != 0) append(",\"max_ulp\":\"%.17g\"", maxUlp);
  append("}");
  uint64_t offset = 0;
  for (uint32_t i = 0; i < subject->operandCount; ++i) {
    const Operand* operand = &subject->operands[i];
    if (!operand->written) continue;
    append(",\"%s\":{\"dtype\":\"%s\",\"shape\":[", operand->name, operand->dtype);
    for (size_t axis = 0; axis < operand->shape.rank; ++axis) {
      append("%s%" PRIu64, axis ? "," : "", operand->shape.extents[axis]);
    }
    append("],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", offset, offset + operand->bytes);
    offset += operand->bytes;
  }
  append("}");
  draftHeader();
}

void runnerDraftExcuse(const Source* source, const Outcome* outcome) {
  startHeader(source);
  appendPair(",", excuseKeys[outcome->kind], outcome->reason);
  append("}}");
  draftHeader();
}

OutcomeKind runnerReadOutcome(const char* path) {
  static Header header;
  InputFile file;
  runnerOpen(&file, path);
  runnerReadHeader(&header, &file);
  runnerClose(&file);
  if (runnerMetadata(&header, excuseKeys[faulted])) return faulted;
  return runnerMetadata(&header, excuseKeys[skipped]) ? skipped : answered;
}
