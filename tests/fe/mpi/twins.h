#pragma once

#include "support/checks.h"
#include "support/matrices.h"
#include "support/mpi/mesh_parts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fela::test
{
/// The same unknowns on a whole mesh, which every rank has, and on its parts. They are matched by position.
struct Twins
{
  Twins(const DoFHandler &of_whole, const DoFHandler &of_part) : serial(of_whole), dofs(of_part)
  {
    const Values all = serial.support_points().to_host(), own = dofs.support_points().to_host();
    const std::size_t dim = serial.get_mesh().dimension();
    for (std::size_t i = 0; i < own.size(); i += dim)
      for (std::size_t j = 0; j < all.size(); j += dim)
        if (std::equal(&own[i], &own[i] + dim, &all[j],
                       [](double a, double b) { return std::abs(a - b) < 1e-12; }))
          for (int c = 0; c < dofs.n_components(); ++c)
            serial_numbers.push_back(static_cast<Index>(j / dim) * dofs.n_components() + c);
  }

  Twins(const Mesh &whole, const Mesh &part, const FiniteElement &element)
      : Twins({whole, element}, {part, element})
  {}

  /// The local ones among values for all serial unknowns.
  Values local(const Values &whole) const
  {
    Values values(serial_numbers.size());
    std::ranges::transform(serial_numbers, values.begin(), [&](Index i) { return whole[i]; });
    return values;
  }

  DistributedVector<double> distributed(const Vector &whole) const
  {
    DistributedVector<double> v(dofs.partitioner());
    v.local() = Vector(local(whole.to_host()));
    v.zero_out_ghost_values();
    return v;
  }

  /// The global number of each serial unknown.
  std::vector<Offset> global_numbers() const
  {
    std::vector<Offset> numbers(serial.n_dofs());
    Values ascending(numbers.size());
    std::iota(ascending.begin(), ascending.end(), 0);
    const Values in_global_order = distributed(Vector(ascending)).gather();
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[static_cast<std::size_t>(in_global_order[i])] = static_cast<Offset>(i);
    return numbers;
  }

  double distance(DistributedVector<double> v, const Vector &whole) const
  {
    return (v -= distributed(whole)).linfty_norm();
  }

  DoFHandler serial;
  DoFHandler dofs;
  std::vector<Index> serial_numbers; ///< Of the local unknowns.
};
} // namespace fela::test
