; Opaque pointers, matrices as values, in a struct, and passed to a function.
%class.matrix.float.2.3 = type { [2 x <3 x float>] }
%class.matrix.float.3.2 = type { [3 x <2 x float>] }
%class.matrix.float.2.2 = type { [2 x <2 x float>] }
%tagged = type { float, [2 x %class.matrix.float.2.3], float }

define %class.matrix.float.2.2 @gram(%class.matrix.float.2.3 %m) {
  %t = call %class.matrix.float.3.2 @quern.matrix.transpose.m2x3f32(%class.matrix.float.2.3 %m)
  %product = call %class.matrix.float.2.2 @quern.matrix.multiply.m2x3f32.m3x2f32(%class.matrix.float.2.3 %m, %class.matrix.float.3.2 %t)
  ret %class.matrix.float.2.2 %product
}

define void @run(ptr %data, i32 %i) {
  %at = getelementptr %tagged, ptr %data, i32 %i, i32 1, i32 1
  %m = load %class.matrix.float.2.3, ptr %at
  %g = call %class.matrix.float.2.2 @gram(%class.matrix.float.2.3 %m)
  %row = extractvalue %class.matrix.float.2.2 %g, 0, 1
  %changed = insertvalue %class.matrix.float.2.2 %g, <2 x float> %row, 0, 0
  %last = getelementptr %tagged, ptr %data, i32 3, i32 2
  store %class.matrix.float.2.2 %changed, ptr %last
  %whole = load %tagged, ptr %data
  %moved = insertvalue %tagged %whole, %class.matrix.float.2.3 %m, 1, 0
  store %tagged %moved, ptr %data
  ret void
}
