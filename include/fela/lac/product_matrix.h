#pragma once

#include <fela/lac/csr.h>
#include <fela/lac/strip_layout.h>
#include <fela/lac/tile_layout.h>

#include <memory>
#include <optional>

namespace fela
{
/// How a pattern is stored for products: in tiles where they pay, and else in strips of its CSR arrays.
struct ProductLayout
{
  explicit ProductLayout(std::shared_ptr<const CsrPattern> csr_pattern);

  std::size_t n_stored_values() const { return tiles ? tiles->places.size() : pattern->n_entries(); }
  std::size_t bytes() const { return tiles ? tiles->bytes() : strips.bytes(); }

  std::shared_ptr<const CsrPattern> pattern;
  std::optional<TileLayout> tiles;
  StripLayout strips;
};

/// Values in the order of a layout, which copies in other precisions share. product.h fills and applies it.
template <typename Stored>
struct ProductMatrix
{
  ProductMatrix() = default;

  /// Uninitialised.
  explicit ProductMatrix(std::shared_ptr<const ProductLayout> product_layout)
      : layout(std::move(product_layout)), values(layout->n_stored_values(), layout->pattern->executor())
  {}

  const CsrPattern &pattern() const { return *layout->pattern; }

  std::shared_ptr<const ProductLayout> layout;
  Buffer<Stored> values;
};
} // namespace fela
