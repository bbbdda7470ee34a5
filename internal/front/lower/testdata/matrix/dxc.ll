; The form that DXC leaves after linking: a flat array, seen as matrices.
%class.matrix.float.4.3 = type { [4 x <3 x float>] }

define void @run([72 x float]* %data, i32 %i) {
  %all = bitcast [72 x float]* %data to [6 x %class.matrix.float.4.3]*
  %from = getelementptr inbounds [6 x %class.matrix.float.4.3], [6 x %class.matrix.float.4.3]* %all, i32 0, i32 %i
  %source = bitcast %class.matrix.float.4.3* %from to <12 x float>*
  %m = load <12 x float>, <12 x float>* %source, align 16
  %squares = fmul <12 x float> %m, %m
  %to = getelementptr inbounds [6 x %class.matrix.float.4.3], [6 x %class.matrix.float.4.3]* %all, i32 0, i32 5
  %target = bitcast %class.matrix.float.4.3* %to to <12 x float>*
  store volatile <12 x float> %squares, <12 x float>* %target, align 8
  ret void
}
