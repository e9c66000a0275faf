// The box [0, 1] x [0, 2] x [0, 3], in two layers of two materials.
DefineConstant[bricks = 0];
Point(1) = {0, 0, 0};
Extrude {1, 0, 0} { Point{1}; Layers{1}; }
If (bricks)
  base[] = Extrude {0, 2, 0} { Curve{1}; Layers{2}; Recombine; };
  low[] = Extrude {0, 0, 1} { Surface{base[1]}; Layers{1}; Recombine; };
  high[] = Extrude {0, 0, 2} { Surface{low[0]}; Layers{1}; Recombine; };
Else
  base[] = Extrude {0, 2, 0} { Curve{1}; Layers{1}; };
  low[] = Extrude {0, 0, 1} { Surface{base[1]}; Layers{1}; };
  high[] = Extrude {0, 0, 2} { Surface{low[0]}; Layers{1}; };
EndIf
Physical Volume("all", 1) = {low[1], high[1]};
Physical Volume("low layer", 2) = {low[1]};
Physical Volume("high layer", 3) = {high[1]};
Physical Surface("floor", 1) = {base[1]};
Physical Surface("floor and roof", 2) = {base[1], high[0]};
Physical Surface("between", 3) = {low[0]};
