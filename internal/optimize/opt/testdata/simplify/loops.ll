; Go's range over a number: a guard, and a test at the bottom.
define i64 @guarded(i64 %n) {
entry:
  %any = icmp slt i64 0, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %total = add i64 %sum, %i
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i64 [ 0, %entry ], [ %total, %loop ]
  %last = phi i64 [ -1, %entry ], [ %i, %loop ]
  %both = xor i64 %result, %last
  ret i64 %both
}

; Without a guard the body runs once, whatever the bound.
define void @unguarded(i32 %n, ptr %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %x, i32 %i
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A counter that misses its bound goes on until an access panics.
define void @missed(i64 %n, ptr %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %x, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %met = icmp eq i64 %next, %n
  br i1 %met, label %done, label %loop
done:
  ret void
}

; A narrow counter that wraps around before it meets its bound keeps its test.
define i64 @wraps(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 3, %entry ], [ %next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %counted, %loop ]
  %counted = add i64 %count, 1
  %next = add i8 %i, 1
  %met = icmp eq i8 %next, %n
  br i1 %met, label %done, label %loop
done:
  ret i64 %counted
}

; Go's range over a slice counts from -1. The second counter is computed from the first.
define void @ahead(i64 %n, i64 %stride, ptr %x) {
entry:
  br label %loop
loop:
  %before = phi i64 [ -1, %entry ], [ %i, %body ]
  %k = phi i64 [ 20, %entry ], [ %stepped, %body ]
  %i = add i64 %before, 1
  %more = icmp sgt i64 %n, %i
  br i1 %more, label %body, label %done
body:
  %at = getelementptr i64, ptr %x, i64 %k
  store i64 %i, ptr %at
  %stepped = add i64 %k, %stride
  br label %loop
done:
  ret void
}

; Three iterations are unrolled, and the values swap as they did.
define i64 @tiny(i64 %a, i64 %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i64 [ %a, %entry ], [ %y, %loop ]
  %y = phi i64 [ %b, %entry ], [ %z, %loop ]
  %z = add i64 %x, %y
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i64 %x
}
