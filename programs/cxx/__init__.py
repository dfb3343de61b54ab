"""HIP kernels around the AMDGPU image builtins."""
