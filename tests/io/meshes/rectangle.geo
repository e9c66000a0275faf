// The rectangle [0, 1] x [0, 3]: quadrilaterals up to y = 1, and triangles above.
Point(1) = {0, 0, 0};
Extrude {1, 0, 0} { Point{1}; Layers{2}; }
low[] = Extrude {0, 1, 0} { Curve{1}; Layers{1}; Recombine; };
high[] = Extrude {0, 2, 0} { Curve{low[0]}; Layers{1}; };
Physical Surface("all", 1) = {low[1], high[1]};
Physical Surface("low layer", 2) = {low[1]};
Physical Surface("high layer", 3) = {high[1]};
Physical Curve("floor", 1) = {1};
Physical Curve("floor and roof", 2) = {1, high[0]};
Physical Curve("between", 3) = {low[0]};
