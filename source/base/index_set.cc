#include <fela/base/exceptions.h>
#include <fela/base/index_set.h>

#include <algorithm>

namespace fela
{
void IndexSet::add_range(size_type begin, size_type end)
{
  require(begin <= end && end <= bound, "the range [", begin, ", ", end,
          ") is not within an index set of size ", bound);
  if (begin == end)
    return;
  const auto first = std::ranges::lower_bound(ranges, begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(ranges, end, {}, &Range::begin);
  if (first != last)
  {
    begin = std::min(begin, first->begin);
    end = std::max(end, (last - 1)->end);
  }
  for (auto range = ranges.insert(ranges.erase(first, last), {begin, end, 0}); range != ranges.end(); ++range)
    if (range != ranges.begin())
      range->n_before = (range - 1)->n_before + (range - 1)->size();
}

IndexSet::size_type IndexSet::index_within_set(size_type index) const
{
  const auto range = std::ranges::upper_bound(ranges, index, {}, &Range::end);
  return range == ranges.end() || index < range->begin ? invalid_index
                                                       : range->n_before + (index - range->begin);
}

IndexSet::size_type IndexSet::nth_index_in_set(size_type n) const
{
  require(n < n_elements(), "an index set of ", n_elements(), " elements has no element number ", n);
  const auto range = std::ranges::upper_bound(ranges, n, {}, &Range::n_before) - 1;
  return range->begin + (n - range->n_before);
}

std::vector<IndexSet::size_type> IndexSet::get_index_vector() const
{
  std::vector<size_type> indices;
  indices.reserve(n_elements());
  for (const Range &range : ranges)
    for (size_type index = range.begin; index < range.end; ++index)
      indices.push_back(index);
  return indices;
}

IndexSet complete_index_set(IndexSet::size_type size)
{
  IndexSet set(size);
  set.add_range(0, size);
  return set;
}
} // namespace fela
