// flags: -O2
// ir: unproven
// Padding inside records, after them and among bit-fields, in declared and in cast buffers.
struct Gap { char tag; int value; short last; };
struct Bits { unsigned low : 3, : 6, high : 9; };
template <class T> struct Pair { T first; long second; };
struct Nest { Gap gaps[2]; Bits bits; };
__device__ void *operator new(unsigned long, void *at) { return at; }
__device__ Gap make(int x) { return {char(x ^ 77), x, 2}; }
extern "C" __global__ void k(Gap *declared, Bits *bits, char *bytes, const int *in) {
  unsigned lane = __builtin_amdgcn_workitem_id_x();
  int x = in[lane];
  Gap constant = {1, 2, 3};
  declared[lane] = x & 1 ? make(x) : constant;
  bits[lane] = Bits{5, unsigned(x)};
  char *row = bytes + 128 * lane;
  *(Pair<char> *)row = {char(x), x};
  *(Pair<long> *)(row + 16) = {x, x};
  new (row + 32) Gap{1, 2, 3};
  new (row + 48) Nest{{make(x)}, {1, 2}};
  *(Gap *)(row + 96) = constant;
}
