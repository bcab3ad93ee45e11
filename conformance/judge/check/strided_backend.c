// A backend that takes types and views, for views_test.py. It has `dequantize` from q8_0 or f16 to
// f32. FAULT names one to plant.
#include "host_backend.inc"

enum { none, untyped, picky, no_offsets, input_offset, output_stride, writes_gaps, no_broadcast, steps_by_one };

static const char* lastError(void) { return "not for this backend"; }

static ulpine_status openDevice(const ulpine_open_options* options, ulpine_device** device) {
  static char only;
  *device = (ulpine_device*)&only;
  return ULPINE_OK;
}

static void describe(ulpine_device* device, ulpine_device_info* info) {
  info->name = "strided";
  info->flags = FAULT == untyped ? 0 : ULPINE_DEVICE_TAKES_TYPES;
}

static ulpine_status supports(ulpine_device* device, const ulpine_call* call, ulpine_claim* claim) {
  static const uint32_t strided[] = {3 | ULPINE_STRIDED_OFFSET, 3 | ULPINE_STRIDED_OFFSET};
  claim->strided_count = 2;
  claim->strided = strided;
  const int known = !strcmp(call->op, "dequantize") && !strcmp(call->type, "f32");
  const int declines = call->views && (FAULT == picky || (FAULT == no_offsets && call->views[0].offset));
  return known && !declines ? ULPINE_OK : ULPINE_UNSUPPORTED;
}

static float element(const char* type, const char* x, uint64_t at) {
  if (!strcmp(type, "f16")) return ((const _Float16*)x)[at];
  const char* block = x + at / 32 * 34;
  return (float)*(const _Float16*)block * (signed char)block[2 + at % 32];
}

static ulpine_status run(ulpine_device* device, const ulpine_call* call) {
  const uint64_t rows = call->sizes[0], cols = call->sizes[1], dense[] = {cols, 1};
  const ulpine_view plain = {0, dense}, in = call->views ? call->views[0] : plain,
                    out = call->views && FAULT != output_stride ? call->views[1] : plain;
  const char* x = addressOf(&call->operands[0]);
  float* y = addressOf(&call->operands[1]);
  if (FAULT == writes_gaps) memset(y, 0, call->operands[1].bytes);
  for (uint64_t i = 0; i < rows; ++i) {
    for (uint64_t j = 0; j < cols; ++j) {
      const uint64_t at = (FAULT == input_offset ? 0 : in.offset) +
                          i * (FAULT == no_broadcast && in.strides[0] == 0 ? 32 : in.strides[0]) +
                          j * (FAULT == steps_by_one ? 1 : in.strides[1]);
      y[out.offset + i * out.strides[0] + j * out.strides[1]] =
          element(call->types ? call->types[0] : "q8_0", x, at);
    }
  }
  return ULPINE_OK;
}
