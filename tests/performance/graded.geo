// A cube that lacks one octant, for `fela-benchmark solve-meshes`. Its tetrahedra shrink a hundredfold
// towards the re-entrant corner at the origin.
//   gmsh -3 -bin -format msh41 graded.geo

SetFactory("OpenCASCADE");
Box(1) = {-1, -1, -1, 2, 2, 2};
Box(2) = {0, 0, 0, 1, 1, 1};
BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};
Physical Volume("solid") = {3};

largest = 0.08;
Field[1] = MathEval;
Field[1].F = Sprintf("%g * (0.01 + 0.99 * Sqrt(x * x + y * y + z * z))", largest);
Background Field = 1;
Mesh.MeshSizeMax = largest;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
