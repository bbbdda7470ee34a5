; The cases of a switch are tested inside one another. The select of %second joins the first
; one's branch only if all that its nested select needs can be had by then.
define float @cases(ptr %x, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ 0.0, %entry ], [ %first, %loop ]
  %t = phi float [ 1.0, %entry ], [ %second, %loop ]
  %u = phi float [ 2.0, %entry ], [ %third, %loop ]
  %at = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %at
  %high = fcmp ogt float %v, 2.0
  %low = fcmp olt float %v, 0.0
  %more = fadd float %s, %v
  %inner = select i1 %low, float %more, float %s
  %first = select i1 %high, float %v, float %inner
  %less = fsub float %t, %first
  %late = select i1 %low, float %less, float %t
  %second = select i1 %high, float %t, float %late
  %twice = fadd float %u, %u
  %soon = select i1 %low, float %u, float %twice
  %third = select i1 %high, float %v, float %soon
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  %pair = fadd float %first, %second
  %all = fadd float %pair, %third
  ret float %all
}
