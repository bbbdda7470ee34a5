; c = a * b, where a is m by k and b is k by n, all row-major.
define void @matmul(i64 %m, i64 %n, i64 %k, ptr %a, ptr %b, ptr %c) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %row.done ]
  %more.rows = icmp slt i64 %i, %m
  br i1 %more.rows, label %columns, label %done

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %sum.done ]
  %more.columns = icmp slt i64 %j, %n
  br i1 %more.columns, label %terms, label %row.done

terms:
  %p = phi i64 [ 0, %columns ], [ %p.next, %term ]
  %sum = phi float [ 0.0, %columns ], [ %sum.next, %term ]
  %more.terms = icmp slt i64 %p, %k
  br i1 %more.terms, label %term, label %sum.done

term:
  %a.row = mul nsw i64 %i, %k
  %a.index = add nsw i64 %a.row, %p
  %a.address = getelementptr inbounds float, ptr %a, i64 %a.index
  %x = load float, ptr %a.address
  %b.row = mul nsw i64 %p, %n
  %b.index = add nsw i64 %b.row, %j
  %b.address = getelementptr inbounds float, ptr %b, i64 %b.index
  %y = load float, ptr %b.address
  %product = fmul contract float %x, %y
  %sum.next = fadd contract float %sum, %product
  %p.next = add nsw i64 %p, 1
  br label %terms

sum.done:
  %c.row = mul nsw i64 %i, %n
  %c.index = add nsw i64 %c.row, %j
  %c.address = getelementptr inbounds float, ptr %c, i64 %c.index
  store float %sum, ptr %c.address
  %j.next = add nsw i64 %j, 1
  br label %columns

row.done:
  %i.next = add nsw i64 %i, 1
  br label %rows

done:
  ret void
}
