// flags: -O0
// ir: unproven
// Addresses of every kind of object, stored and hashed, with a value beside them.
struct Shape { __device__ virtual int sides() const { return 3; } };
__device__ int counter = 1, zeroed[5];
__device__ int twice(int x) { return 2 * x; }
__device__ unsigned hash(const void *p) { return (unsigned long)p * 0x9E3779B97F4A7C15 >> 40; }
extern "C" __global__ void k(unsigned long *out, const int *in) {
  __shared__ int tile[8];
  int first = in[0], second[3] = {1, 2, first};
  Shape shape;
  const char *name = first ? "one" : "other";
  const void *all[] = {&counter, zeroed, (void *)twice, tile, &first, second, *(void **)&shape, name};
  for (int i = 0; i < 8; i++) {
    out[3 * i] = (unsigned long)all[i];
    out[3 * i + 1] = hash(all[i]);
    out[3 * i + 2] = (first ^ 77) + i;
  }
  out[24] = (unsigned long)("end" + 4);
}
