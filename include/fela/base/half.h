#pragma once

#include <fela/base/types.h>

#include <bit>
#include <cstdint>

namespace fela
{
/// IEEE half precision, for storage only. Values must be finite and at most 65,504 in size.
struct Half
{
  std::uint16_t bits;

  Half() = default;

  /// Rounds to the nearest.
  FELA_HOST_DEVICE explicit Half(float value)
  {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    // Scaling moves the exponent into half's range, subnormals included; the rest is rounding off 13 bits.
    const auto word = std::bit_cast<std::uint32_t>(value * 0x1p-112F);
    bits = static_cast<std::uint16_t>((word >> 16 & 0x8000) |
                                      ((word & 0x7fffffff) + 0xfff + (word >> 13 & 1)) >> 13);
#endif
  }

  FELA_HOST_DEVICE explicit Half(double value) : Half(static_cast<float>(value)) {}

  FELA_HOST_DEVICE operator float() const
  {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    const auto sign_extended = static_cast<std::uint32_t>(static_cast<std::int16_t>(bits));
    return std::bit_cast<float>(sign_extended << 13 & 0x8fffffff) * 0x1p112F;
#endif
  }
};
} // namespace fela
