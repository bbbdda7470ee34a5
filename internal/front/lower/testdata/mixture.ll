; A little of everything that is lowered, for TestChangedFiles to vary.
@table = global [100 x i32] zeroinitializer

declare double @atan2(double, double)
declare ptr @malloc(i64)

define i32 @run(ptr %p, i32 %n, i64 %wide, double %x, i1 %choice) {
entry:
  %odd = zext i32 %n to i33
  %long = sext i64 %wide to i65
  %lanes = load <4 x i32>, ptr %p
  %mask = icmp slt <4 x i32> %lanes, splat (i32 3)
  %bits = bitcast <4 x i1> %mask to i4
  %pointers = getelementptr i32, ptr %p, <4 x i32> %lanes
  %gathered = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %pointers, <4 x i1> %mask, <4 x i32> %lanes)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %gathered, <4 x ptr> %pointers, <4 x i1> %mask)
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %gathered)
  %checked = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %sum, i32 %n)
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %angle = call double @atan2(double %x, double 2.0)
  %scaled = call double @llvm.ldexp.f64.i32(double %angle, i32 %n)
  %finite = call i1 @llvm.is.fpclass.f64(double %scaled, i32 504)
  %heap = call ptr @malloc(i64 %wide)
  %all = load [100 x i32], ptr @table
  br label %loop

loop:
  %count = phi i33 [ %odd, %entry ], [ %less, %loop ]
  %pair = phi { i32, i1 } [ %checked, %entry ], [ { i32 1, i1 true }, %loop ]
  %array = phi [100 x i32] [ %all, %entry ], [ %changed, %loop ]
  %less = sub i33 %count, 1
  %third = sdiv i65 %long, 3
  %product = extractvalue { i32, i1 } %pair, 0
  %changed = insertvalue [100 x i32] %array, i32 %product, 2
  %chosen = select i1 %choice, [100 x i32] %changed, [100 x i32] zeroinitializer
  store [100 x i32] %chosen, ptr %heap
  store i65 %third, ptr %p
  switch i4 %bits, label %loop [ i4 1, label %done ]

done:
  ret i32 %product
}
