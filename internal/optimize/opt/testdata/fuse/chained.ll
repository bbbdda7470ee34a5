; One sum goes on through both loops, so each add waits for the one before.
define float @total(ptr %x, i64 %n) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %row.done ]
  %outer = phi float [ 0.0, %entry ], [ %next, %row.done ]
  br label %columns
columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %sum = phi float [ %outer, %rows ], [ %next, %columns ]
  %p = getelementptr float, ptr %x, i64 %j
  %v = load float, ptr %p
  %square = fmul contract float %v, %v
  %next = fadd contract float %sum, %square
  %j.next = add i64 %j, 1
  %more = icmp slt i64 %j.next, %n
  br i1 %more, label %columns, label %row.done
row.done:
  %i.next = add i64 %i, 1
  %again = icmp slt i64 %i.next, %n
  br i1 %again, label %rows, label %done
done:
  ret float %next
}

; The sum passes from one iteration to the next in memory.
define void @running(ptr %x, ptr %y, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i64 %i, 1
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %before = getelementptr float, ptr %y, i64 %i
  %last = load float, ptr %before
  %square = fmul contract float %v, %v
  %next = fadd contract float %last, %square
  %here = getelementptr float, ptr %y, i64 %i.next
  store float %next, ptr %here
  %more = icmp slt i64 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
