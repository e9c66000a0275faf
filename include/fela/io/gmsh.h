#pragma once

#include <fela/fe/mesh.h>

#include <filesystem>

namespace fela::Gmsh
{
/// Reads a file of version 2.2 or 4.1, ASCII or binary, gzipped or not. The elements of the highest dimension
/// become the cells, in file order. Their physical groups give the material ids, and those of the elements
/// one dimension lower give the boundary ids. Throws InvalidInput with the file, the line or byte, and the
/// cause.
Mesh read_mesh(const std::filesystem::path &path, const Executor &executor = default_executor());
} // namespace fela::Gmsh
