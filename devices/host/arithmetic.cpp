// What the x86-64 back end leaves to a library, and the GPU does inline. A source may define any
// of these names itself.

#define ROUTINE extern "C" __attribute__((weak))

typedef unsigned __int128 Wide;

static Wide magnitude(__int128 value) { return value < 0 ? -(Wide)value : value; }

ROUTINE Wide __udivti3(Wide rest, Wide divisor) {
  Wide quotient = 0;
  for (int bit = 127; bit >= 0; bit--)
    if (rest >> bit >= divisor)
      rest -= divisor << bit, quotient |= (Wide)1 << bit;
  return quotient;
}
ROUTINE Wide __divti3(__int128 a, __int128 b) {
  Wide quotient = __udivti3(magnitude(a), magnitude(b));
  return (a < 0) != (b < 0) ? -quotient : quotient;
}
ROUTINE Wide __umodti3(Wide a, Wide b) { return a - __udivti3(a, b) * b; }
ROUTINE Wide __modti3(__int128 a, __int128 b) { return a - __divti3(a, b) * b; }

// The bits that are shifted out leave a trace in the lowest, so the one rounding is still exact.
template <class Real> static Real to_real(Wide value, bool negative) {
  Real scale = negative ? -1 : 1;
  for (; value >> 64; scale *= 2)
    value = value >> 1 | (value & 1);
  return (unsigned long)value * scale;
}
static Wide to_wide(double value) {
  double size = __builtin_fabs(value);
  unsigned long high = size / 0x1p64, low = size - high * 0x1p64;
  return value < 0 ? -((Wide)high << 64 | low) : (Wide)high << 64 | low;
}
#define CONVERSIONS(Real, Through, mode)                                                           \
  ROUTINE Real __floatti##mode(__int128 x) { return to_real<Through>(magnitude(x), x < 0); }       \
  ROUTINE Real __floatunti##mode(Wide x) { return to_real<Through>(x, false); }                    \
  ROUTINE Wide __fix##mode##ti(Real x) { return to_wide(x); }                                      \
  ROUTINE Wide __fixuns##mode##ti(Real x) { return to_wide(x); }
CONVERSIONS(_Float16, float, hf)
CONVERSIONS(float, float, sf)
CONVERSIONS(double, double, df)

// Rounding to odd on the way through float keeps the second rounding exact.
ROUTINE _Float16 __truncdfhf2(double value) {
  float nearest = value;
  unsigned bits = __builtin_bit_cast(unsigned, nearest);
  if (nearest != value && value == value)
    bits = (bits - (__builtin_fabs(nearest) > __builtin_fabs(value))) | 1;
  return __builtin_bit_cast(float, bits);
}

// As on the GPU, -0 is less than +0.
ROUTINE float fminf(float a, float b) { return __builtin_elementwise_minimumnum(a, b); }
ROUTINE float fmaxf(float a, float b) { return __builtin_elementwise_maximumnum(a, b); }

ROUTINE int memcmp(const void *first, const void *second, unsigned long size) {
  const unsigned char *a = (const unsigned char *)first, *b = (const unsigned char *)second;
  for (; size; size--, a++, b++)
    if (*a != *b)
      return *a - *b;
  return 0;
}
