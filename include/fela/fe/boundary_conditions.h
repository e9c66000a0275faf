#pragma once

#include <fela/base/function_ref.h>
#include <fela/fe/affine_constraints.h>

#include <initializer_list>
#include <vector>

namespace fela
{
/// Selects components, as in `{true, false, false}`. Without flags it selects all.
class ComponentMask
{
public:
  ComponentMask() = default;
  ComponentMask(std::initializer_list<bool> list) : flags(list) {}

  /// The selected components, ascending. Throws InvalidInput if it has flags for another number of them.
  std::vector<int> selected(int n_components) const;

private:
  std::vector<bool> flags;
};

/// One component of a function at a point. It is called on the host, so plain C++ will do.
using HostFunction = FunctionRef<double(const Coordinates &point, int component)>;

namespace VectorTools
{
/// Prescribes the unknowns on a part of the boundary: from a vector of all unknowns, as one number, or from a
/// function. Where two parts meet, the earlier call holds. Collective.
/// @{
void interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids,
                                 const DeviceVector<double> &values, AffineConstraints &constraints,
                                 const ComponentMask &mask = {});
void interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids,
                                 const DistributedVector<double> &values, AffineConstraints &constraints,
                                 const ComponentMask &mask = {});
void interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids, double value,
                                 AffineConstraints &constraints, const ComponentMask &mask = {});
void interpolate_boundary_values(const DoFHandler &dofs, const BoundaryIds &ids, HostFunction function,
                                 AffineConstraints &constraints, const ComponentMask &mask = {});
/// @}
} // namespace VectorTools

namespace DoFTools
{
/// Makes each unknown on the boundary `second` equal to the one on `first` whose position differs only along
/// the axis `direction`. A node without such a partner is an error. Collective.
void make_periodicity_constraints(const DoFHandler &dofs, int first, int second, int direction,
                                  AffineConstraints &constraints, const ComponentMask &mask = {});
} // namespace DoFTools
} // namespace fela
