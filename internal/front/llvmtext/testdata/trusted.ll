@table = constant [3 x float] [float 1.000000e+00, float 0x3FB99999A0000000, float 0x7FF0000020000000]

define void @kernel() "quern-trusted" "quern-serial" !quern.pos !{!"a b.go", i32 3} {
entry:
  %args = call ptr @quern.args()
  %p = load ptr, ptr %args, !quern.invariant !{}
  %0 = getelementptr i8, ptr %args, i64 8
  %n = load i64, ptr %0, !quern.nneg !{}, !quern.invariant !{}, !quern.pos !{i32 4}
  %apart = call i1 (...) @quern.rows(ptr %p, i64 -1, i64 %n, i64 1, ptr %args, i64 2, i64 8, i64 0)
  %threads = call i64 @quern.threads(i64 0), !quern.pos !{}
  %task = call i64 @quern.fork(i64 %threads)
  %scratch = call ptr @quern.scratch(i64 64), !quern.pos !{!"helper.go", i32 9}
  call void @quern.join()
  br i1 %apart, label %cold, label %loop, !quern.unlikely !{}

cold:
  call void @quern.countchecked()
  %made = call ptr @quern.alloc(i64 %n)
  call void @quern.storepointer(ptr %made, ptr %p)
  call void @quern.callback(i64 2)
  call void @llvm.memset.p0.i64(ptr %made, i8 0, i64 %n, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %made, ptr @table, i64 12, i1 true)
  switch i64 %n, label %done [
    i64 1, label %loop
    i64 2, label %loop
  ]

loop:
  %i = phi i64 [ 0, %entry ], [ 1, %cold ], [ 1, %cold ], [ %next, %loop ]
  %sum = phi reassoc <4 x float> [ zeroinitializer, %entry ], [ splat (float -0.000000e+00), %cold ], [ splat (float -0.000000e+00), %cold ], [ %fused, %loop ]
  %ok = icmp ult i64 %i, %n
  call void @quern.check(i1 %ok, i64 0, i64 %i, i64 %n)
  %mask = call <4 x i1> @quern.firstlanes.v4i1(i64 %n)
  %x = call <4 x float> @quern.maskedload.v4f32(ptr %p, <4 x i1> %mask)
  %y = call <4 x float> @quern.gather.v4f32.v4i32(ptr @table, <4 x i32> <i32 0, i32 2, i32 1, i32 0>, <4 x i1> %mask)
  %lane = extractelement <4 x float> %y, i64 1
  %all = call <4 x float> @quern.splat.v4f32(float %lane)
  %fused = call reassoc contract <4 x float> @llvm.fma.v4f32(<4 x float> %x, <4 x float> %all, <4 x float> %sum)
  %mixed = shufflevector <4 x float> %fused, <4 x float> poison, <4 x i32> <i32 3, i32 poison, i32 1, i32 0>
  call void @quern.maskedstore.v4f32(<4 x float> %mixed, ptr %p, <4 x i1> %mask)
  call void @quern.prefetch(ptr %p, i64 1)
  %zeros = call i64 @llvm.ctlz.i64(i64 %i, i1 false)
  %next = add nuw nsw i64 %i, %zeros, !quern.reassoc !{}
  %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %mask)
  br i1 %any, label %loop, label %done, !quern.bounded !{}

done:
  ret void
}

declare ptr @quern.args()
declare i1 @quern.rows(...)
declare i64 @quern.threads(i64)
declare i64 @quern.fork(i64)
declare ptr @quern.scratch(i64)
declare void @quern.join()
declare void @quern.countchecked()
declare ptr @quern.alloc(i64)
declare void @quern.storepointer(ptr, ptr)
declare void @quern.callback(i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @quern.check(i1, i64, i64, i64)
declare <4 x i1> @quern.firstlanes.v4i1(i64)
declare <4 x float> @quern.maskedload.v4f32(ptr, <4 x i1>)
declare <4 x float> @quern.gather.v4f32.v4i32(ptr, <4 x i32>, <4 x i1>)
declare <4 x float> @quern.splat.v4f32(float)
declare <4 x float> @llvm.fma.v4f32(<4 x float>, <4 x float>, <4 x float>)
declare void @quern.maskedstore.v4f32(<4 x float>, ptr, <4 x i1>)
declare void @quern.prefetch(ptr, i64)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i1 @llvm.vector.reduce.or.v4i1(<4 x i1>)
