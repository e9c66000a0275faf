#pragma once

#include <fela/base/half.h>
#include <fela/base/host_schedule.h>
#include <fela/base/memory_pool.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstring>
#include <type_traits>

/// Vectors of 32 bytes for the host's own schedules. The compiler maps them onto whatever registers there
/// are. They are passed by reference, since code for different registers would pass values differently.
namespace fela::internal
{
template <typename T>
inline constexpr int wide_lanes = 32 / sizeof(T);

/// g++ would drop the attribute from an alias template.
template <typename T, int n>
struct WideType
{
  using type [[gnu::vector_size(n * sizeof(T))]] = T;
};

template <typename T, int n = wide_lanes<T>>
using Wide = typename WideType<T, n>::type;

/// Converts half precision by plain arithmetic.
struct AnyProcessor
{
  static void convert(Wide<float> &to, const Half *from)
  {
    for (int i = 0; i < wide_lanes<float>; ++i)
      to[i] = from[i];
  }
  static void convert(Wide<double> &to, const Half *from)
  {
    for (int i = 0; i < wide_lanes<double>; ++i)
      to[i] = from[i];
  }
  static void convert(Half *to, const float *from)
  {
    for (int i = 0; i < wide_lanes<float>; ++i)
      to[i] = Half(from[i]);
  }
};

#ifdef __x86_64__
#define FELA_FOR_WIDE_REGISTERS [[gnu::target("avx2,fma,f16c")]]

/// Converts half precision with F16C.
struct WideProcessor
{
  FELA_FOR_WIDE_REGISTERS static void convert(Wide<float> &to, const Half *from)
  {
    to = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i *>(from)));
  }
  FELA_FOR_WIDE_REGISTERS static void convert(Wide<double> &to, const Half *from)
  {
    to = _mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadu_si64(from)));
  }
  FELA_FOR_WIDE_REGISTERS static void convert(Half *to, const float *from)
  {
    _mm_storeu_si128(reinterpret_cast<__m128i *>(to),
                     _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT));
  }
};
#else
#define FELA_FOR_WIDE_REGISTERS
using WideProcessor = AnyProcessor;
#endif

template <typename Work>
FELA_FOR_WIDE_REGISTERS [[gnu::flatten]] void call_with_wide_registers(const Work &work)
{
  work(WideProcessor{});
}

/// Calls `work(processor)`, compiled for the widest registers that this processor has. Memory debugging takes
/// the other version, so that both are tested.
template <typename Work>
void call_widest(const Work &work)
{
  static const bool is_wide = has_wide_registers() && !memory_debugging();
  if (is_wide)
    call_with_wide_registers(work);
  else
    work(AnyProcessor{});
}

/// Loads a vector's worth of values, at any alignment, and converts them to its type.
template <typename Processor, typename Vector, typename Stored>
void load(Processor, Vector &to, const Stored *from)
{
  if constexpr (std::is_same_v<Stored, Half>)
    Processor::convert(to, from);
  else
  {
    Wide<Stored, sizeof to / sizeof to[0]> stored;
    std::memcpy(&stored, from, sizeof stored);
    to = __builtin_convertvector(stored, Vector);
  }
}

/// As load(), from an array that stops at `end`.
template <typename Processor, typename Vector, typename Stored>
void load_before(Processor processor, Vector &to, const Stored *from, const Stored *end)
{
  constexpr int n = sizeof to / sizeof to[0];
  if (end - from >= n) [[likely]]
    return load(processor, to, from);
  Stored padded[n]{};
  std::copy(from, end, padded);
  load(processor, to, padded);
}

/// Sets lane i to `entry(i)`. Single loads beat the gather instruction on most processors.
template <typename Vector, typename Entry>
void gather(Vector &to, const Entry &entry)
{
  if constexpr (sizeof to / sizeof to[0] == 4)
    to = Vector{entry(0), entry(1), entry(2), entry(3)};
  else
    to = Vector{entry(0), entry(1), entry(2), entry(3), entry(4), entry(5), entry(6), entry(7)};
}

/// Sets the lanes from `n` on to zero, whatever they held.
template <typename Vector>
void keep_first(Vector &v, int n)
{
  using Mask = decltype(v == v);
  Mask lane;
  gather(lane, [](int i) { return i; });
  v = reinterpret_cast<Vector>(reinterpret_cast<Mask>(v) & (lane < n));
}

/// Sums lanes 0 and 1, 2 and 3, and so on, of `a` followed by `b`.
template <typename Vector>
void add_neighbours(Vector &sums, const Vector &a, const Vector &b)
{
  if constexpr (sizeof a / sizeof a[0] == 4)
    sums = __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
  else
    sums = __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
}

inline double sum_lanes(const Wide<double> &v)
{
  const auto halves = __builtin_shufflevector(v, v, 0, 1) + __builtin_shufflevector(v, v, 2, 3);
  return halves[0] + halves[1];
}

inline float sum_lanes(const Wide<float> &v)
{
  auto halves = __builtin_shufflevector(v, v, 0, 1, 2, 3) + __builtin_shufflevector(v, v, 4, 5, 6, 7);
  halves += __builtin_shufflevector(halves, halves, 2, 3, 2, 3);
  return halves[0] + halves[1];
}

/// Asks for what a stream will need a little later: a processor's own prefetching stops at each page.
template <typename T>
void read_ahead(const T *position, std::size_t entries = 2048 / sizeof(T))
{
  // As a number, because it may lie past the array.
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(position) + entries * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void *>(address)); // NOLINT(*-int-to-ptr)
}
} // namespace fela::internal
