// flags: -O2
// ir: unproven
// The two code objects lay their strings out differently, and both are right.
extern "C" __global__ void k(const char **out, const int *in) { out[0] = in[0] ? "a" : "bb"; out[1] = "hello"; }
