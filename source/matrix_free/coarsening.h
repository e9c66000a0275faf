#pragma once

#include "matrix_free/space.h"

namespace fela::matrix_free
{
/// A coarser space, each of whose cells covers `n_pieces` fine cells along each axis.
///
/// Its nodes are some of the fine ones. So it inherits their order, owners and constraints, and needs no
/// mesh.
struct Coarsening
{
  /// To the next lower degree, or from degree 1 to the parent cells. Collective.
  explicit Coarsening(const Space &fine);

  int n_pieces;
  std::shared_ptr<const Space> space;

  /// Along one axis, from its nodes to those of the fine cells in turn.
  Table interpolation;
};
} // namespace fela::matrix_free
