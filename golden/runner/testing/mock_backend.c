// A backend for the runner's tests. Every op is y += x or y = x in f32, and the op's name says how
// it then misbehaves. Each call of `run` appends that name to the file $MOCK_LOG.
#define _DEFAULT_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/backend.h"

enum { alignment = 192 };

static const char* lastError = "";
static const char* deviceName = "";
static int deviceLost, liveBuffers;

static ulpine_status fail(ulpine_status status, const char* why) {
  lastError = why;
  return status;
}

static const char* whyFailed(void) { return lastError; }

static ulpine_status openDevice(const ulpine_open_options* options, ulpine_device** device) {
  if (strcmp(options->selector, "absent") == 0) return fail(ULPINE_UNAVAILABLE, "it is unplugged");
  if (strcmp(options->selector, "unknown") == 0) return fail(ULPINE_INVALID, "no such device");
  if (getenv("MOCK_CRASH_IN_OPEN")) abort();
  deviceName = strdup(options->selector);
  *device = NULL;
  return ULPINE_OK;
}

static void closeDevice(ulpine_device* device) {
  (void)device;
  if (liveBuffers != 0) abort();
}

static void describe(ulpine_device* device, ulpine_device_info* info) {
  (void)device;
  *info = (ulpine_device_info){sizeof *info, alignment, deviceName, "1.0", "ieee"};
}

static int is(const ulpine_call* call, const char* op) { return strcmp(call->op, op) == 0; }

static ulpine_status supports(ulpine_device* device, const ulpine_call* call, ulpine_claim* claim) {
  (void)device, (void)claim;
  return is(call, "unsupported") ? fail(ULPINE_UNSUPPORTED, "no such kernel") : ULPINE_OK;
}

static ulpine_status allocate(ulpine_device* device, uint64_t bytes, uint32_t flags,
                              ulpine_buffer** buffer) {
  (void)device, (void)flags;
  *buffer = malloc(bytes);
  if (!*buffer) return fail(ULPINE_UNAVAILABLE, "out of memory");
  ++liveBuffers;
  return ULPINE_OK;
}

static void release(ulpine_device* device, ulpine_buffer* buffer) {
  (void)device;
  --liveBuffers;
  free(buffer);
}

static void* memoryOf(const ulpine_region* at) { return (char*)at->buffer + at->offset; }

static ulpine_status upload(ulpine_device* device, const ulpine_region* to, const void* from) {
  (void)device;
  memcpy(memoryOf(to), from, to->bytes);
  return ULPINE_OK;
}

static ulpine_status download(ulpine_device* device, const ulpine_region* from, void* to) {
  (void)device;
  memcpy(to, memoryOf(from), from->bytes);
  return ULPINE_OK;
}

static void logCall(const ulpine_call* call) {
  const char* path = getenv("MOCK_LOG");
  FILE* log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  fprintf(log, "%s\n", call->op);
  fclose(log);
}

static ulpine_status run(ulpine_device* device, const ulpine_call* call) {
  (void)device;
  logCall(call);
  for (int i = 0; i < 2; ++i) {
    if (call->operands[i].offset % alignment != 0) return fail(ULPINE_FAILED, "misaligned");
  }
  float *x = memoryOf(&call->operands[0]), *y = memoryOf(&call->operands[1]);
  const uint64_t n = call->sizes[0];
  for (uint64_t i = 0; i < n - is(call, "stops_short"); ++i) {
    y[i] = is(call, "accumulates") ? y[i] + call->scalars[0] * x[i] : x[i];
  }
  if (is(call, "reads_past")) y[0] += 0 * x[n];
  if (is(call, "copies_past")) y[n] = x[n];
  if (is(call, "adds_past")) y[n] += 1;
  if (is(call, "writes_before")) y[-2] = 0;
  if (is(call, "changes_input")) x[n - 1] = -1;
  if (is(call, "reads_file") || is(call, "maps_file")) {
    FILE* shader = fopen("/bin/sh", "r");
    if (is(call, "reads_file")) fgetc(shader);
    if (is(call, "maps_file")) mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fileno(shader), 0);
    fclose(shader);
  }
  if (is(call, "crashes")) raise(SIGSEGV);
  if (is(call, "exits")) exit(2);
  if (is(call, "kills_itself")) raise(SIGKILL);
  if (is(call, "resets_board") && kill(getppid(), SIGKILL) == 0) raise(SIGKILL);
  while (is(call, "hangs") || (is(call, "waits") && getenv("MOCK_WAIT"))) pause();
  deviceLost |= is(call, "loses_device");
  return ULPINE_OK;
}

static ulpine_status finish(ulpine_device* device) {
  (void)device;
  return deviceLost ? fail(ULPINE_FAILED, "the \"device\" is lost\n\xC3\xA9\xFF") : ULPINE_OK;
}

const ulpine_backend* ulpine_backend_entry(void) {
  static const ulpine_backend table = {.struct_size = sizeof table,
                                       .version = ULPINE_BACKEND_VERSION,
                                       .name = "mock",
                                       .last_error = whyFailed,
                                       .open = openDevice,
                                       .close = closeDevice,
                                       .describe = describe,
                                       .supports = supports,
                                       .allocate = allocate,
                                       .free = release,
                                       .upload = upload,
                                       .download = download,
                                       .run = run,
                                       .finish = finish};
  return &table;
}
