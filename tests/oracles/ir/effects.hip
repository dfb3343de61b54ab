// Functions that are all effects, for the IR oracle and its mutations.
#define FUNCTION extern "C" __device__
FUNCTION void opaque(int *);
FUNCTION int two(int *, int *);
FUNCTION int add(int *p, int v) { return __scoped_atomic_fetch_add(p, v, __ATOMIC_SEQ_CST, __MEMORY_SCOPE_DEVICE); }
FUNCTION float fadd(float *p, float v) { return __hip_atomic_fetch_add(p, v, __ATOMIC_RELAXED, 4); }
FUNCTION int acquire(int *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }
FUNCTION void release(int *p, int v) { __atomic_store_n(p, v, __ATOMIC_RELEASE); }
FUNCTION int swap(int *p, int old, int v) { __atomic_compare_exchange_n(p, &old, v, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED); return old; }
FUNCTION int local_atomic(int v) { int n = 1; __atomic_fetch_max(&n, v, __ATOMIC_RELAXED); return n; }
FUNCTION int permute(int lane, int value) { return __builtin_amdgcn_ds_bpermute(lane, value); }
FUNCTION void fence() { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent", "global"); }
FUNCTION int assembly(int a, int b) { int r; asm volatile("v_sub_u32 %0, %1, %2 ; x" : "=v"(r) : "v"(a), "v"(b)); return r; }
FUNCTION int pure_assembly(int a) { int r, s; asm("v_mov_b32 %0, %2\n v_mov_b32 %1, %2" : "=v"(r), "=v"(s) : "v"(a)); return r - s; }
FUNCTION void clobber(int *p) { asm volatile("" : "+m"(*p) :: "memory"); }
FUNCTION int escapes(int a) { int x = 41, y = a; opaque(&x); x += y; return two(&x, &y) + x; }
FUNCTION int in_loop(int n) { int t = 0; for (int i = 0; i < n; i++) { int x = i; opaque(&x); t += x; } return t; }
FUNCTION int indirect(int (*f)(int, int), int a, int b) { return f(a, b); }
struct Shape { int n; __device__ virtual int area() { return n; } };
struct Square : Shape { __device__ int area() override { return n * n; } };
FUNCTION int dispatch(Shape *s) { return s->area(); }
FUNCTION int made(int n) { Square s; s.n = n; return dispatch(&s); }
FUNCTION int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
FUNCTION int checked(int n) { if (n < 0) __builtin_trap(); return n; }
FUNCTION int assumed(int n) { if (n < 0) __builtin_unreachable(); __builtin_assume(n < 9); return n; }
FUNCTION void stop() { __builtin_amdgcn_endpgm(); }
FUNCTION void copy(char *a, char *b, unsigned long n) { __builtin_memcpy(a, b, n); __builtin_memset(b, n, n); }
FUNCTION unsigned grid() { return __builtin_amdgcn_workgroup_size_x(); }
FUNCTION unsigned long exec() { return __builtin_amdgcn_read_exec() + __builtin_amdgcn_ballot_w32(true); }
FUNCTION int dots(int, ...);
FUNCTION int variadic(int n) { return dots(n, 2.0, n); }
FUNCTION __bf16 brain(__bf16 a) { return a + (__bf16)1.5f; }
FUNCTION int nt(int *p) { return __builtin_nontemporal_load(p); }
struct Node { Node *next; int v; }; __device__ Node ring = {&ring, 3};
FUNCTION int walk() { return ring.next->v; }
__device__ int target(int a) { return a + 1; }
__device__ int (*pointer)(int) = target;
FUNCTION int through(int a) { return pointer(a); }
FUNCTION int shared(int a) { __shared__ int s[4]; s[a] = 1; __builtin_amdgcn_s_barrier(); return __atomic_fetch_add(&s[1], 1, 0); }
FUNCTION int lenient(int __attribute__((maybe_undef)));
FUNCTION int unset() { int n; return lenient(n); }
FUNCTION int computed(int lane, int value) { return __builtin_amdgcn_ds_bpermute(lane * 4, value + 1); }
FUNCTION int bump(int *p) { return __scoped_atomic_fetch_add(p, 1, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP); }
FUNCTION void both(int *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); __atomic_store_n(p, 2, __ATOMIC_RELAXED); }
FUNCTION int part(volatile int *p) { return p[0]; }
FUNCTION unsigned across() { return __builtin_amdgcn_workitem_id_x(); }
FUNCTION void *aligned(void *p) { return __builtin_assume_aligned(p, 16); }
FUNCTION int first(int n, ...) { __builtin_va_list all; __builtin_va_start(all, n); return __builtin_va_arg(all, int); }
FUNCTION int sized(unsigned n) { int a[n]; opaque(a); return a[1]; }
