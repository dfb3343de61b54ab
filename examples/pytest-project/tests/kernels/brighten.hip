// With --lowerdiff, each file like this one is a test.
typedef float float4 __attribute__((ext_vector_type(4)));

extern "C" __global__ void brighten(float4 *out, __amdgpu_texture_t image, float gain) {
  int x = __builtin_amdgcn_workitem_id_x();
  float4 texel = __builtin_amdgcn_image_load_2d_v4f32_i32(15, x, 0, image, 0, 0);
  texel.xy = texel.xy * gain;
  out[x] = texel;
}
