#include <fela/lac/block_vector.h>

#include <limits>

namespace fela
{
std::string internal::describe_sizes(const std::vector<std::size_t> &sizes)
{
  std::string list;
  for (const std::size_t size : sizes)
    list += concatenate(list.empty() ? "" : ", ", size);
  return "(" + list + ")";
}

std::size_t internal::total_size(const std::vector<std::size_t> &sizes)
{
  std::size_t total = 0;
  for (const std::size_t size : sizes)
  {
    require(size <= std::numeric_limits<std::size_t>::max() - total, "the blocks' total size overflows");
    total += size;
  }
  return total;
}

template <typename Number>
BlockVector<Number>::BlockVector(const Sizes &block_sizes, const Executor &executor)
    : BlockVector(block_sizes, BlockType(internal::total_size(block_sizes), executor))
{}

template <typename Number>
BlockVector<Number>::BlockVector(const Sizes &block_sizes, BlockType values) : storage(std::move(values))
{
  storage.require_layout(internal::total_size(block_sizes), executor(), "the vector to be cut into blocks");
  cut_into(block_sizes);
}

template <typename Number>
BlockVector<Number> &
BlockVector<Number>::operator=(const BlockVector &other) // NOLINT(*-self-assignment): harmless
{
  reinit(other, true);
  storage = other.storage;
  return *this;
}

template <typename Number>
BlockVector<Number> &BlockVector<Number>::operator=(BlockVector &&other) // NOLINT(*-noexcept-move-*)
{
  other.require_intact();
  BlockVector taken(std::move(other));
  storage = std::move(taken.storage);
  cut_into(taken.sizes);
  return *this;
}

template <typename Number>
void BlockVector<Number>::reinit(const Sizes &block_sizes, bool omit_zeroing_entries)
{
  storage.reinit(internal::total_size(block_sizes), omit_zeroing_entries);
  cut_into(block_sizes);
}

template <typename Number>
void BlockVector<Number>::reinit(const BlockVector &other, bool omit_zeroing_entries)
{
  storage.reinit(other.whole(), omit_zeroing_entries);
  cut_into(other.sizes);
}

template <typename Number>
void BlockVector<Number>::cut_into(const Sizes &block_sizes)
{
  sizes = block_sizes;
  entries = BlockType::part_of(storage, 0, size());
  blocks.resize(sizes.size()); // in place, so that references to blocks outlive an assignment
  for (size_type i = 0, first = 0; i < sizes.size(); first += sizes[i++])
    blocks[i] = BlockType::part_of(storage, first, sizes[i]);
}

template <typename Number>
void BlockVector<Number>::require_intact() const
{
  const Number *next = storage.data();
  for (size_type i = 0; i < sizes.size(); next += sizes[i++])
    require(blocks[i].size() == sizes[i] && (sizes[i] == 0 || blocks[i].data() == next), "block ", i,
            " was parted from its block vector by a move or a swap");
  require(entries.data() == storage.data(), "a block vector was parted from its whole by a move or a swap");
}

template <typename Number>
std::size_t BlockVector<Number>::checked(size_type block_number) const
{
  require(block_number < n_blocks(), "there is no block ", block_number, " in a vector of ", n_blocks(),
          " blocks");
  require_intact();
  return block_number;
}

template <typename Number>
void BlockVector<Number>::require_blocks(const Sizes &expected, const char *role) const
{
  if (sizes != expected)
    throw InvalidInput(concatenate(role, " has blocks of ", internal::describe_sizes(sizes),
                                   " entries where ", internal::describe_sizes(expected), " are needed"));
}

template <typename Number>
const DeviceVector<Number> &BlockVector<Number>::operand(const BlockVector &v) const
{
  v.require_blocks(sizes, "the other vector");
  return v.whole();
}

template class BlockVector<float>;
template class BlockVector<double>;
} // namespace fela
