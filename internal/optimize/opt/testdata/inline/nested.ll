; Calls inside calls, a callee with two returns, and a local that starts at zero each time.
define i64 @clamp(i64 %x) {
entry:
  %negative = icmp slt i64 %x, 0
  br i1 %negative, label %low, label %high
low:
  ret i64 0
high:
  ret i64 %x
}

define i64 @bump(i64 %x) {
  %local = alloca i64
  %old = load i64, ptr %local
  %clamped = call i64 @clamp(i64 %x)
  %new = add i64 %old, %clamped
  store i64 %new, ptr %local
  ret i64 %new
}

define i64 @caller(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ -2, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %term = call i64 @bump(i64 %i)
  %total = add i64 %sum, %term
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}

; The pass leaves recursion alone.
define i64 @countdown(i64 %n) {
entry:
  %more = icmp sgt i64 %n, 0
  br i1 %more, label %again, label %done
again:
  %less = sub i64 %n, 1
  %rest = call i64 @countdown(i64 %less)
  ret i64 %rest
done:
  ret i64 %n
}
