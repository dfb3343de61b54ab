// As much of HIP's C interface as an exported host program uses, for linking with the stand-in.
#include <cstddef>

enum hipError_t { hipSuccess };
enum hipLimit_t { hipLimitStackSize };
enum hipMemcpyKind { hipMemcpyHostToDevice = 1, hipMemcpyDeviceToHost };
enum hipChannelFormatKind { hipChannelFormatKindUnsigned = 1, hipChannelFormatKindFloat };
enum hipResourceType { hipResourceTypeArray, hipResourceTypeMipmappedArray };
enum hipTextureReadMode { hipReadModeNormalizedFloat = 1 };
enum { hipArrayLayered = 1, hipArraySurfaceLoadStore = 2, hipArrayCubemap = 4 };
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
#define HIP_LAUNCH_PARAM_END ((void *)3)

typedef void *hipArray_t, *hipMipmappedArray_t, *hipTextureObject_t, *hipModule_t, *hipFunction_t;
struct hipChannelFormatDesc { int x, y, z, w; hipChannelFormatKind f; };
struct hipExtent { size_t width, height, depth; };
struct hipPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct hipResourceDesc {
  hipResourceType resType;
  union { struct { hipArray_t array; } array; struct { hipMipmappedArray_t mipmap; } mipmap; } res;
};
struct hipTextureDesc { int before[4]; hipTextureReadMode readMode; int between[5], normalizedCoords, after[6]; };
struct hipMemcpy3DParms {
  hipArray_t srcArray; size_t srcPos[3]; hipPitchedPtr srcPtr;
  hipArray_t dstArray; size_t dstPos[3]; hipPitchedPtr dstPtr;
  hipExtent extent; hipMemcpyKind kind;
};

inline const char *hipGetErrorString(hipError_t) { return "refused"; }
extern "C" {
hipError_t hipDeviceSetLimit(hipLimit_t, size_t);
hipError_t hipDeviceSynchronize();
hipError_t hipMalloc(void **, size_t);
hipError_t hipMemcpy(void *, const void *, size_t, hipMemcpyKind);
hipError_t hipMemcpy3D(const hipMemcpy3DParms *);
hipError_t hipMalloc3DArray(hipArray_t *, const hipChannelFormatDesc *, hipExtent, unsigned);
hipError_t hipRuntimeGetVersion(int *);
hipError_t hipCreateTextureObject(hipTextureObject_t *, const hipResourceDesc *, const hipTextureDesc *, const void *);
hipError_t hipModuleLoadData(hipModule_t *, const void *);
hipError_t hipModuleGetFunction(hipFunction_t *, hipModule_t, const char *);
hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **);
}
