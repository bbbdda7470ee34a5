; Each iteration reads what the one before stored, in x and in sum.
define void @carried() "quern-trusted" {
entry:
  %args = call ptr @quern.args()
  %x = load ptr, ptr %args, !quern.invariant !{}
  %second = getelementptr i8, ptr %args, i64 8
  %sum = load ptr, ptr %second, !quern.invariant !{}
  %field = getelementptr i8, ptr %args, i64 24
  %n = load i64, ptr %field, !quern.invariant !{}
  br label %scan
scan:
  %i = phi i64 [ 1, %entry ], [ %next, %scan.body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %scan.body, label %total, !quern.bounded !{}
scan.body:
  %next = add i64 %i, 1
  %previous = sub i64 %i, 1
  %from = getelementptr float, ptr %x, i64 %previous
  %to = getelementptr float, ptr %x, i64 %i
  %left = load float, ptr %from
  %own = load float, ptr %to
  %both = fadd float %left, %own
  store float %both, ptr %to
  br label %scan
total:
  %k = phi i64 [ 0, %scan ], [ %after, %total.body ]
  %again = icmp slt i64 %k, %i
  br i1 %again, label %total.body, label %done
total.body:
  %column = mul i64 %k, %n
  %at = getelementptr float, ptr %x, i64 %column
  %safe = getelementptr float, ptr %at, i64 8
  %term = load float, ptr %safe
  %old = load float, ptr %sum
  %new = fadd float %old, %term
  store float %new, ptr %sum
  %after = add i64 %k, 1
  br label %total
done:
  ret void
}

; A loop with two exits is rotated, and its counter is right after both.
define i64 @search(i64 %n, ptr %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr i32, ptr %x, i64 %i
  %v = load i32, ptr %at
  %found = icmp eq i32 %v, 0
  br i1 %found, label %done, label %latch
latch:
  %next = add i64 %i, 1
  br label %loop
done:
  ret i64 %i
}
