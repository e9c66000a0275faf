#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fela
{
namespace types
{
using global_dof_index = std::uint64_t;
}

/// A subset of [0, size), stored as ascending ranges.
class IndexSet
{
public:
  using size_type = types::global_dof_index;
  static constexpr size_type invalid_index = ~size_type{0};

  /// An empty subset of [0, size).
  explicit IndexSet(size_type size = 0) : bound(size) {}

  /// Adds [begin, end). Adding in ascending order takes constant time.
  void add_range(size_type begin, size_type end);
  void add_index(size_type index) { add_range(index, index + 1); }

  size_type size() const { return bound; } ///< Of the whole range, not of the subset.
  /// The number of indices in the subset.
  size_type n_elements() const { return ranges.empty() ? 0 : ranges.back().n_before + ranges.back().size(); }
  bool is_contiguous() const { return ranges.size() <= 1; }
  bool is_element(size_type index) const { return index_within_set(index) != invalid_index; }

  /// How many elements lie below `index`, or invalid_index if it is not one itself.
  size_type index_within_set(size_type index) const;
  /// The inverse of index_within_set().
  size_type nth_index_in_set(size_type n) const;
  /// The elements, ascending.
  std::vector<size_type> get_index_vector() const;

  friend bool operator==(const IndexSet &, const IndexSet &) = default;

private:
  struct Range
  {
    size_type begin;
    size_type end;
    size_type n_before;

    size_type size() const { return end - begin; }
    friend bool operator==(const Range &, const Range &) = default;
  };

  size_type bound;
  std::vector<Range> ranges;
};

/// All of [0, size).
IndexSet complete_index_set(IndexSet::size_type size);
} // namespace fela
