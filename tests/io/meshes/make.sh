#!/usr/bin/env bash
# Makes the meshes in this folder with Gmsh 4.8.
set -euo pipefail
cd "$(dirname "$0")"

make_mesh() {
  gmsh -v 1 -3 "$2.geo" -o "$1.msh" "${@:3}"
}

make_mesh hex8-41-ascii box -setnumber bricks 1
make_mesh hex20-22-binary box -setnumber bricks 1 -order 2 -string 'Mesh.SecondOrderIncomplete=1;' -format msh22 -bin
make_mesh hex27-41-binary box -setnumber bricks 1 -order 2 -bin -save_parametric
make_mesh hex8-partitioned-ascii box -setnumber bricks 1 -part 2 -part_ghosts
make_mesh tet4-partitioned-binary box -part 2 -part_ghosts -bin
make_mesh tet4-22-ascii box -format msh22
make_mesh tet10-22-ascii box -order 2 -format msh22
make_mesh mixed8-41-ascii rectangle -order 2 -string 'Mesh.SecondOrderIncomplete=1;' -save_parametric
make_mesh mixed9-22-binary rectangle -order 2 -format msh22 -bin
make_mesh tet10-22-parametric box -order 2 -format msh22 -save_parametric -save_topology
make_mesh hex27-22-parametric-binary box -setnumber bricks 1 -order 2 -format msh22 -bin -save_parametric -save_topology
mkdir -p parts
make_mesh parts/tet4 box -part 2 -part_ghosts -part_split
