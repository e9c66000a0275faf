// An angle bracket with a hole, in metres. Made into bracket.msh by: gmsh -3 -order 2 bracket.geo
SetFactory("OpenCASCADE");
Point(1) = {0, 0, 0};
Point(2) = {0.02, 0, 0};
Point(3) = {0.02, 0, 0.02};
Point(4) = {0.05, 0, 0.02};
Point(5) = {0.05, 0, 0.05};
Point(6) = {0.12, 0, 0.05};
Point(7) = {0.12, 0, 0.07};
Point(8) = {0, 0, 0.07};
Line(1) = {1, 2};
Line(2) = {2, 3};
Circle(3) = {3, 4, 5};
Line(4) = {5, 6};
Line(5) = {6, 7};
Line(6) = {7, 8};
Line(7) = {8, 1};
Curve Loop(1) = {1:7};
Plane Surface(1) = {1};
Extrude {0, 0.05, 0} { Surface{1}; }
Cylinder(2) = {0.09, 0.025, 0.04, 0, 0, 0.04, 0.013};
BooleanDifference(3) = { Volume{1}; Delete; }{ Volume{2}; Delete; };

Physical Volume("steel", 1) = {3};
Physical Surface("wall", 1) = Surface In BoundingBox{-0.001, -1, -1, 0.001, 1, 1};
Physical Surface("tip", 2) = Surface In BoundingBox{0.119, -1, -1, 0.121, 1, 1};
Mesh.MeshSizeMax = 0.016;
