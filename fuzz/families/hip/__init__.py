"""The HIP family: kernels around the AMDGPU image builtins, lowered with and without ClangIR."""
