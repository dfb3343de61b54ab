/* A stand-in for libamdhip64.so, for a Python process. Each call goes to runtime.py. */

int PyGILState_Ensure(void);
void PyGILState_Release(int);
int PyRun_SimpleStringFlags(const char *, void *);

typedef unsigned long word;
typedef struct { word width, height, depth; } Extent;

/* runtime.py sets this when it is imported. */
int (*stand_in_handler)(const char *name, const word *arguments, int count);

static int forward(const char *name, const word *arguments, int count) {
  if (!stand_in_handler) {
    int state = PyGILState_Ensure();
    PyRun_SimpleStringFlags("import support.hip_stand_in.runtime", 0);
    PyGILState_Release(state);
  }
  return stand_in_handler(name, arguments, count);
}

/* The signatures are those of hip_runtime_api.h, with `word` for each pointer and size_t. */
#define CALL(name, parameters, ...)                                                                \
  int name parameters {                                                                            \
    word arguments[] = {__VA_ARGS__};                                                              \
    return forward(#name, arguments, sizeof arguments / sizeof(word));                             \
  }

CALL(hipRuntimeGetVersion, (word version), version)
CALL(hipGetDeviceCount, (word count), count)
CALL(hipGetDevicePropertiesR0600, (word properties, int device), properties, device)
CALL(hipDeviceGetAttribute, (word value, int attribute, int device), value, attribute, device)
CALL(hipDeviceGetPCIBusId, (word text, int length, int device), text, length, device)
CALL(hipSetDevice, (int device), device)
CALL(hipDeviceSetLimit, (int limit, word value), limit, value)
CALL(hipDeviceSynchronize, (void))
CALL(hipMalloc, (word pointer, word size), pointer, size)
CALL(hipFree, (word pointer), pointer)
CALL(hipMemcpy, (word to, word from, word size, int kind), to, from, size, kind)
CALL(hipMemcpy3D, (word parameters), parameters)
CALL(hipMalloc3DArray, (word array, word channels, Extent extent, unsigned flags),
     array, channels, extent.width, extent.height, extent.depth, flags)
CALL(hipMallocMipmappedArray,
     (word array, word channels, Extent extent, unsigned levels, unsigned flags),
     array, channels, extent.width, extent.height, extent.depth, levels, flags)
CALL(hipFreeArray, (word array), array)
CALL(hipCreateTextureObject, (word object, word resource, word reading, word view),
     object, resource, reading, view)
CALL(hipDestroyTextureObject, (word object), object)
CALL(hipCreateSurfaceObject, (word object, word resource), object, resource)
CALL(hipDestroySurfaceObject, (word object), object)
CALL(hipModuleLoadData, (word module, word image), module, image)
CALL(hipModuleUnload, (word module), module)
CALL(hipModuleGetFunction, (word function, word module, word name), function, module, name)
CALL(hipModuleLaunchKernel,
     (word function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
      unsigned block_y, unsigned block_z, unsigned shared, word stream, word parameters, word extra),
     function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, parameters, extra)
