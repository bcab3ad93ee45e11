/* For tests: a layer over an OpenCL driver, which gives it the one fault that $FAULT names.
 *
 *   error, crash, hang  in building a program
 *   lazy                a crash where PoCL makes machine code: for a binary, or else at a launch
 *   running             an error once a kernel has run, as a GPU reports a stray access
 *   busy                too few resources to launch a kernel
 *   embedded            a device of the embedded profile */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cl_icd_dispatch* next;
static cl_icd_dispatch ours;

static int is(const char* fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static cl_int answer(const void* from, size_t bytes, void* to, size_t* length) {
  if (to) memcpy(to, from, bytes);
  if (length) *length = bytes;
  return CL_SUCCESS;
}

static cl_int buildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                           const char* options, void (*notify)(cl_program, void*), void* data) {
  if (is("crash")) abort();
  if (is("hang")) pause();
  const cl_int status = next->clBuildProgram(program, count, devices, options, notify, data);
  return is("error") ? CL_BUILD_PROGRAM_FAILURE : status;
}

static cl_int getProgramInfo(cl_program program, cl_program_info key, size_t room, void* value,
                             size_t* length) {
  if (is("lazy") && key == CL_PROGRAM_BINARY_SIZES) abort();
  return next->clGetProgramInfo(program, key, room, value, length);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count,
                     const cl_event* awaited, cl_event* event) {
  if (is("lazy")) abort();
  if (is("busy")) return CL_OUT_OF_RESOURCES;
  return next->clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, count, awaited,
                                      event);
}

static cl_int finish(cl_command_queue queue) {
  const cl_int status = next->clFinish(queue);
  return is("running") ? CL_OUT_OF_RESOURCES : status;
}

static cl_int getDeviceInfo(cl_device_id device, cl_device_info key, size_t room, void* value,
                            size_t* length) {
  static const char embedded[] = "EMBEDDED_PROFILE";
  if (is("embedded") && key == CL_DEVICE_PROFILE)
    return answer(embedded, sizeof embedded, value, length);
  return next->clGetDeviceInfo(device, key, room, value, length);
}

cl_int clGetLayerInfo(cl_layer_info key, size_t room, void* value, size_t* length) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (key != CL_LAYER_API_VERSION || (value && room < sizeof version)) return CL_INVALID_VALUE;
  return answer(&version, sizeof version, value, length);
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* below, cl_uint* ourEntries,
                   const cl_icd_dispatch** table) {
  const cl_uint known = sizeof ours / sizeof(void*);
  next = below;
  ours.clBuildProgram = buildProgram;
  ours.clGetProgramInfo = getProgramInfo;
  ours.clEnqueueNDRangeKernel = launch;
  ours.clFinish = finish;
  ours.clGetDeviceInfo = getDeviceInfo;
  *ourEntries = entries < known ? entries : known;
  *table = &ours;
  return CL_SUCCESS;
}
