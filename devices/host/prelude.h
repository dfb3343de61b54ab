// Stands in front of a HIP source, so that it compiles as plain C++ for the host.

typedef int __amdgpu_texture_t __attribute__((vector_size(32)));

namespace lowerdiff_host {

typedef float float4 __attribute__((ext_vector_type(4)));
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef int int4 __attribute__((ext_vector_type(4)));

// Lanes whose calls have equal keys are served together. These layouts are also in exchange.py.
struct __attribute__((packed)) Key {
  int builtin, dmask, unorm;
  __amdgpu_texture_t texture;
  int4 sampler;
};
struct Values {
  float4 texel;
  unsigned operands[12];
};
struct Exchange {
  Key key;
  unsigned count;
  Values lanes[1024];
};

struct Launch {
  Exchange *exchange;
  char *stacks;
  long stack_bytes, lanes, groups, undefined_byte, argument_count;
  void *arguments[1];
};

extern unsigned lane, lanes, group, groups;
void run(Launch *launch, void (*enter)(void **arguments), long argument_count);
float4 image(const Key &key, const Values &values, void *frame, void *call_site);
void barrier();

// A kernel's arguments arrive as bytes. A class that is not trivial is passed by address, and
// must meet neither its copy constructor nor its destructor on the way.
template <class T, bool = __is_trivially_constructible(T, const T &)> struct Argument {
  typedef T Passed;
  static const T &at(void *bytes) { return *(const T *)bytes; }
};
template <class T> struct Argument<T, false> {
  struct alignas(T) Copy { char bytes[sizeof(T)]; };
  typedef const Copy &Passed;
  static Copy at(void *bytes) { return *(Copy *)bytes; }
};
template <class T> struct Argument<T &, true> : Argument<T *> {};

template <class... T> void launch(Launch *launch, void (*kernel)(T...)) {
  static void (*entry)(typename Argument<T>::Passed...);
  entry = (decltype(entry))kernel;
  // clang evaluates the arguments of a call from left to right.
  run(launch, [](void **next) { entry(Argument<T>::at(*next++)...); }, sizeof...(T));
}

} // namespace lowerdiff_host

#define __builtin_amdgcn_workitem_id_x() (+lowerdiff_host::lane)
#define __builtin_amdgcn_workitem_id_y() 0u
#define __builtin_amdgcn_workitem_id_z() 0u
#define __builtin_amdgcn_workgroup_id_x() (+lowerdiff_host::group)
#define __builtin_amdgcn_workgroup_id_y() 0u
#define __builtin_amdgcn_workgroup_id_z() 0u
#define __builtin_amdgcn_workgroup_size_x() ((unsigned short)lowerdiff_host::lanes)
#define __builtin_amdgcn_workgroup_size_y() ((unsigned short)1)
#define __builtin_amdgcn_workgroup_size_z() ((unsigned short)1)
#define __builtin_amdgcn_grid_size_x() (lowerdiff_host::lanes * lowerdiff_host::groups)
#define __builtin_amdgcn_grid_size_y() 1u
#define __builtin_amdgcn_grid_size_z() 1u
#define __builtin_amdgcn_s_barrier() lowerdiff_host::barrier()
#define __builtin_amdgcn_fence(...) ((void)0)
