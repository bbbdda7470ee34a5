; Globals with initial values, and constant expressions.
%class.matrix.float.1.3 = type { [1 x <3 x float>] }

@flat = global [9 x float] [float 1.0, float 2.0, float 3.0, float 4.0, float 5.0, float 6.0, float 7.0, float 8.0, float 9.0]
@pair = constant [2 x %class.matrix.float.1.3] [%class.matrix.float.1.3 zeroinitializer, %class.matrix.float.1.3 { [1 x <3 x float>] [<3 x float> <float 10.0, float 20.0, float 30.0>] }]

define void @run(<3 x float>* %data, i32 %i) {
  %x = load <3 x float>, <3 x float>* bitcast (%class.matrix.float.1.3* getelementptr ([3 x %class.matrix.float.1.3], [3 x %class.matrix.float.1.3]* bitcast ([9 x float]* @flat to [3 x %class.matrix.float.1.3]*), i32 0, i32 2) to <3 x float>*), align 4
  %row = getelementptr [2 x %class.matrix.float.1.3], [2 x %class.matrix.float.1.3]* @pair, i32 0, i32 %i, i32 0, i32 0
  %y = load <3 x float>, <3 x float>* %row, align 4
  %sum = fadd <3 x float> %x, %y
  store <3 x float> %sum, <3 x float>* %data, align 4
  ret void
}
