@table = constant [2 x i32] [i32 5, i32 7]

define i32 @element(ptr %p, i64 %n) {
  %at = getelementptr i32, ptr %p, i64 %n
  %x = load i32, ptr %at
  ret i32 %x
}

; A pointer keeps its bounds when it is stored, copied and loaded.
define i32 @throughMemory(ptr %p, i64 %n) {
  %first = alloca ptr
  %second = alloca ptr
  store ptr %p, ptr %first
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %first, i64 8, i1 false)
  %q = load ptr, ptr %second
  %x = call i32 @element(ptr %q, i64 %n)
  ret i32 %x
}

define i32 @forged(ptr %p, i64 %n) {
  %slot = alloca ptr
  %address = ptrtoint ptr %p to i64
  store i64 %address, ptr %slot
  %q = load ptr, ptr %slot
  %x = load i32, ptr %q
  ret i32 %x
}

define void @writeConstant(ptr %p, i64 %n) {
  store i32 1, ptr @table
  ret void
}

; The phis %a and %b change at once.
define i64 @fibonacci(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %b = phi i64 [ 1, %entry ], [ %sum, %loop ]
  %a = phi i64 [ 0, %entry ], [ %b, %loop ]
  %sum = add i64 %a, %b
  %next = add i64 %i, 1
  %more = icmp slt i64 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %a
}

define void @endless(ptr %p, i64 %n) {
  call void @endless(ptr %p, i64 %n)
  ret void
}

define i64 @divide(ptr %p, i64 %n) {
  %x = udiv i64 1, %n
  ret i64 %x
}

define i32 @choose(ptr %p, i64 %n) {
  switch i64 %n, label %other [ i64 1, label %one
                                i64 2, label %two ]
one:
  %x = load i32, ptr getelementptr ([2 x i32], ptr @table, i64 0, i64 1)
  ret i32 %x
two:
  %y = load i32, ptr @table
  ret i32 %y
other:
  unreachable
}

define <4 x i32> @lanes(ptr %p, i64 %n) {
  %mask = call <4 x i1> @quern.firstlanes.v4i1(i64 %n)
  %x = call <4 x i32> @quern.maskedload.v4i32(ptr %p, <4 x i1> %mask)
  %y = call <4 x i32> @quern.gather.v4i32.v4i32(ptr @table, <4 x i32> <i32 1, i32 0, i32 0, i32 9>, <4 x i1> %mask)
  %mixed = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 2, i32 3, i32 4, i32 0>
  ret <4 x i32> %mixed
}

define { i8, <2 x i16> } @pair(ptr %p, i64 %n) {
  %low = trunc i64 %n to i32
  %halves = bitcast i32 %low to <2 x i16>
  %pair = insertvalue { i8, <2 x i16> } undef, <2 x i16> %halves, 1
  %slot = alloca { i8, <2 x i16> }
  store { i8, <2 x i16> } %pair, ptr %slot
  %again = load { i8, <2 x i16> }, ptr %slot
  ret { i8, <2 x i16> } %again
}
