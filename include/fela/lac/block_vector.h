#pragma once

#include <fela/lac/operator_ref.h>

#include <vector>

namespace fela
{
/// A device vector cut into consecutive blocks. There is one copy of each value: the blocks are views of the
/// whole, so solvers treat it as any other vector. Its operations are those of DeviceVector.
template <typename Number>
class BlockVector
{
public:
  using value_type = Number;
  using real_type = Number;
  using size_type = std::size_t;
  using BlockType = DeviceVector<Number>;
  using Sizes = std::vector<size_type>;

  BlockVector() = default;

  /// Zeros.
  explicit BlockVector(const Sizes &block_sizes, const Executor &executor = default_executor());

  /// Takes over a vector, which may be one that wraps the caller's memory.
  BlockVector(const Sizes &block_sizes, BlockType values);

  BlockVector(const BlockVector &other) : BlockVector(other.sizes, other.whole()) {}
  BlockVector(BlockVector &&) noexcept = default;
  BlockVector &operator=(const BlockVector &other);
  BlockVector &operator=(BlockVector &&other); // NOLINT(*-noexcept-move-*): a view checks the size

  /// Takes new block sizes, and allocates only if the total size or the executor changes.
  /// @{
  void reinit(const Sizes &block_sizes, bool omit_zeroing_entries = false);
  void reinit(const BlockVector &other, bool omit_zeroing_entries = false);
  /// @}
  void swap(BlockVector &other) noexcept
  {
    storage.swap(other.storage);
    entries.swap(other.entries);
    sizes.swap(other.sizes);
    blocks.swap(other.blocks);
  }

  size_type n_blocks() const { return sizes.size(); }
  const Sizes &block_sizes() const { return sizes; }

  /// One block, or all as one vector. Assigning to either copies the values. Swapping it or moving from it
  /// would part it from the rest, and makes the next access throw.
  /// @{
  BlockType &block(size_type i) { return blocks[checked(i)]; }
  const BlockType &block(size_type i) const { return blocks[checked(i)]; }

  BlockType &whole()
  {
    require_intact();
    return entries;
  }

  const BlockType &whole() const
  {
    require_intact();
    return entries;
  }
  /// @}

  size_type size() const { return storage.size(); } ///< Of all blocks together.
  const Executor &executor() const { return storage.executor(); }
  std::vector<Number> to_host() const { return whole().to_host(); }

  template <typename... Options>
  void print(std::ostream &out, Options... options) const
  {
    whole().print(out, options...);
  }

  /// As DeviceVector's, on all blocks at once. Operands must be cut into the same blocks.
  /// @{
  BlockVector &operator=(Number s)
  {
    whole() = s;
    return *this;
  }

  BlockVector &operator*=(Number factor)
  {
    whole() *= factor;
    return *this;
  }

  BlockVector &operator/=(Number divisor)
  {
    whole() /= divisor;
    return *this;
  }

  BlockVector &operator+=(const BlockVector &v)
  {
    add(1, v);
    return *this;
  }

  BlockVector &operator-=(const BlockVector &v)
  {
    add(-1, v);
    return *this;
  }

  void add(Number a) { whole().add(a); }
  void add(Number a, const BlockVector &v) { whole().add(a, operand(v)); }
  void add(Number a, const BlockVector &v, Number b, const BlockVector &w)
  {
    whole().add(a, operand(v), b, operand(w));
  }
  void sadd(Number s, Number a, const BlockVector &v) { whole().sadd(s, a, operand(v)); }
  void sadd(Number s, const BlockVector &v) { sadd(s, 1, v); }
  void equ(Number a, const BlockVector &v) { whole().equ(a, operand(v)); }
  void scale(const BlockVector &factors) { whole().scale(operand(factors)); }

  Number operator*(const BlockVector &v) const { return whole() * operand(v); }
  Number add_and_dot(Number a, const BlockVector &v, const BlockVector &w)
  {
    return whole().add_and_dot(a, operand(v), operand(w));
  }

  bool all_zero() const { return whole().all_zero(); }
  Number mean_value() const { return whole().mean_value(); }
  Number l1_norm() const { return whole().l1_norm(); }
  Number l2_norm() const { return whole().l2_norm(); }
  Number norm_sqr() const { return whole().norm_sqr(); }
  Number linfty_norm() const { return whole().linfty_norm(); }
  /// @}

  /// Throws InvalidInput, naming the vector's role, unless it is cut like this.
  void require_blocks(const Sizes &expected, const char *role) const;

private:
  void cut_into(const Sizes &block_sizes);
  void require_intact() const;
  size_type checked(size_type block_number) const;
  const BlockType &operand(const BlockVector &v) const;

  BlockType storage;
  BlockType entries; // a view like the blocks, so that no assignment can replace the storage
  Sizes sizes;
  std::vector<BlockType> blocks;
};

/// Solvers work on BlockVector::whole().
template <typename Number>
struct VectorAccess<BlockVector<Number>>
{
  using Flat = DeviceVector<Number>;

  static Flat &flat(BlockVector<Number> &v) { return v.whole(); }
  static const Flat &flat(const BlockVector<Number> &v) { return v.whole(); }

  static BlockVector<Number> arranged_like(const BlockVector<Number> &model, Flat &v)
  {
    return {model.block_sizes(), Flat::part_of(v, 0, v.size())};
  }
};

namespace internal
{
/// As in "(8, 3)".
std::string describe_sizes(const std::vector<std::size_t> &sizes);

/// Throws InvalidInput if it is more than a vector can hold.
std::size_t total_size(const std::vector<std::size_t> &sizes);
} // namespace internal
} // namespace fela
