; A tight loop polls once in each strip. Its index needs no check.
define void @histogram() "quern-trusted" {
entry:
  %args = call ptr @quern.args()
  %counts = load ptr, ptr %args, !quern.invariant !{}
  %field = getelementptr i8, ptr %args, i64 24
  %size = load i64, ptr %field, !quern.invariant !{}
  %n = mul i64 %size, 512
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %hash = phi i64 [ 1, %entry ], [ %mixed, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %inside = icmp ult i64 %i, %n
  call void @quern.check(i1 %inside, i64 0, i64 %i, i64 %n)
  %scaled = mul i64 %hash, 31
  %mixed = add i64 %scaled, %i
  %bin = and i64 %mixed, 255
  %at = getelementptr i32, ptr %counts, i64 %bin
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at
  %next = add i64 %i, 1
  br label %loop
done:
  store i64 %hash, ptr %counts
  ret void
}

; A loop over the bits of a word ends soon, and needs no poll.
define i64 @bits(i64 %word) "quern-trusted" {
entry:
  br label %loop
loop:
  %rest = phi i64 [ %word, %entry ], [ %fewer, %loop ]
  %count = phi i64 [ 0, %entry ], [ %more, %loop ]
  %more = add i64 %count, 1
  %fewer = lshr i64 %rest, 1
  %again = icmp ne i64 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}
