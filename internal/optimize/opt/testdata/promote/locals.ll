; A variable in a loop's body is zero again in each iteration.
define i64 @fresh(i64 %n) {
entry:
  %sum = alloca i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %local = alloca i64
  %zero = load i64, ptr %local
  store i64 %i, ptr %local
  %old = load i64, ptr %sum
  %new = add i64 %old, %zero
  %more = add i64 %new, %i
  store i64 %more, ptr %sum
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = load i64, ptr %sum
  ret i64 %result
}

; A struct is copied, half cleared, reached through a pointer variable, and read as another type.
define i32 @parts(float %x, i32 %y) {
  %a = alloca { float, [2 x i32] }
  %b = alloca { float, [2 x i32] }
  %pointer = alloca ptr
  store ptr %b, ptr %pointer
  %whole = insertvalue { float, [2 x i32] } zeroinitializer, i32 %y, 1, 1
  store { float, [2 x i32] } %whole, ptr %a
  store float %x, ptr %a
  call void @llvm.memmove.p0.p0.i64(ptr %b, ptr %a, i64 12, i1 false)
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 8, i1 false)
  %p = load ptr, ptr %pointer
  %bits = load i32, ptr %p
  %last = getelementptr i32, ptr %a, i64 2
  %kept = load i32, ptr %last
  %cleared = load i32, ptr %a
  %some = add i32 %bits, %kept
  %all = add i32 %some, %cleared
  ret i32 %all
}

; These stay in memory: a variable index, overlapping parts, and an access out of range, which panics.
define i32 @stuck(i64 %i, i32 %x) {
  %indexed = alloca [4 x i32]
  %at = getelementptr i32, ptr %indexed, i64 %i
  store i32 %x, ptr %at
  %overlapped = alloca i32
  store i32 %x, ptr %overlapped
  %low = load i8, ptr %overlapped
  %short = alloca i8
  store i8 %low, ptr %short
  %beyond = load i32, ptr %short
  ret i32 %beyond
}
