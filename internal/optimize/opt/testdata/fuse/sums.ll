define float @pairs(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %less = fsub contract float %product, %c
  %square = fmul contract float %less, %less
  %from = fsub contract float %c, %square
  %rounded = fmul float %from, %a
  %apart = fadd contract float %rounded, %b
  ret float %apart
}

; The add that carries a lone sum stays apart, unless it may be regrouped. The one beside it fuses.
define float @lone(i64 %n, ptr %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %free = phi float [ 0.0, %entry ], [ %regrouped, %loop ]
  %at = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %at
  %term = call float @llvm.fmuladd.f32(float %v, float %v, float 2.0)
  %total = call float @llvm.fmuladd.f32(float %term, float %v, float %sum)
  %square = fmul contract float %v, %v
  %regrouped = fadd contract reassoc float %free, %square
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %both = fadd float %total, %regrouped
  ret float %both
}

; The sums into y are independent, and fuse. Each one into x needs those before it.
define void @nested(i64 %n, ptr %a, ptr %x, ptr %y) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %below, %row.done ]
  %xi = getelementptr float, ptr %x, i64 %i
  %yi = getelementptr float, ptr %y, i64 %i
  br label %row
row:
  %j = phi i64 [ 0, %rows ], [ %next, %row ]
  %solved = phi float [ 1.0, %rows ], [ %rest, %row ]
  %aj = getelementptr float, ptr %a, i64 %j
  %xj = getelementptr float, ptr %x, i64 %j
  %av = load float, ptr %aj
  %xv = load float, ptr %xj
  %product = fmul contract float %av, %xv
  %rest = fsub contract float %solved, %product
  %old = load float, ptr %yi
  %new = call float @llvm.fmuladd.f32(float %av, float 2.0, float %old)
  store float %new, ptr %yi
  %next = add i64 %j, 1
  %more = icmp slt i64 %next, %i
  br i1 %more, label %row, label %row.done
row.done:
  store float %rest, ptr %xi
  %below = add i64 %i, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %rows, label %done
done:
  ret void
}

; Rows whose ends are read from memory cannot share vectors, so their sums stay apart.
define void @ragged(i64 %n, ptr %ends, ptr %x, ptr %y) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %below, %row.done ]
  %endi = getelementptr i8, ptr %ends, i64 %i
  %narrow = load i8, ptr %endi
  %end = sext i8 %narrow to i64
  br label %row
row:
  %j = phi i64 [ 0, %rows ], [ %next, %row ]
  %sum = phi float [ 0.0, %rows ], [ %total, %row ]
  %xj = getelementptr float, ptr %x, i64 %j
  %v = load float, ptr %xj
  %total = call float @llvm.fmuladd.f32(float %v, float %v, float %sum)
  %next = add i64 %j, 1
  %more = icmp slt i64 %next, %end
  br i1 %more, label %row, label %row.done
row.done:
  %yi = getelementptr float, ptr %y, i64 %i
  store float %total, ptr %yi
  %below = add i64 %i, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %rows, label %done
done:
  ret void
}
