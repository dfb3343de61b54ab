// flags: -O2
// ir: unproven
// Only the padding of S may differ.
namespace std { enum class align_val_t : unsigned long {}; }
struct alignas(64) S {
  unsigned value;
  __device__ static void *operator new(unsigned long, std::align_val_t, unsigned *at) { return at; }
};
extern "C" __global__ void k(unsigned *out, const unsigned *in) {
  unsigned lane = __builtin_amdgcn_workitem_id_x();
  new (out + 16 * lane) S{in[lane]};
}
