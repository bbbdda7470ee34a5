; An unused load or division may still panic.
define void @unused(i64 %i, ptr %x) {
  %at = getelementptr i64, ptr %x, i64 %i
  %loaded = load i64, ptr %at
  %quotient = sdiv i64 7, %i
  %harmless = sdiv i64 %i, 7
  ret void
}

; A store is forwarded past its neighbour, but not past another pointer's.
define i64 @forward(i64 %i, ptr %x, ptr %y) {
  %at = getelementptr i64, ptr %x, i64 %i
  store i64 5, ptr %at
  %j = add i64 %i, 1
  %neighbour = getelementptr i64, ptr %x, i64 %j
  store i64 6, ptr %neighbour
  %known = load i64, ptr %at
  store i64 9, ptr %y
  %unknown = load i64, ptr %at
  %sum = add i64 %unknown, %known
  ret i64 %sum
}

define i64 @choices(i64 %x, i64 %y) {
entry:
  switch i64 %x, label %other [ i64 1, label %done
                                i64 2, label %done ]
other:
  %less = icmp slt i64 %x, %y
  br i1 %less, label %smaller, label %done
smaller:
  br label %done
done:
  %result = phi i64 [ 7, %entry ], [ 7, %entry ], [ %y, %other ], [ %x, %smaller ]
  ret i64 %result
}

; The square root narrows exactly. The truncate-extend pair rounds, and stays.
define double @widths(float %x, double %y) {
  %wide = fpext float %x to double
  %size = call double @llvm.fabs.f64(double %wide)
  %root = call double @llvm.sqrt.f64(double %size)
  %narrow = fptrunc double %root to float
  %back = fpext float %narrow to double
  %third = fdiv double %y, 3.0
  %rounded = fptrunc double %third to float
  %again = fpext float %rounded to double
  %sum = fadd double %back, %again
  ret double %sum
}

; The bound's check and load leave the header. A repeated check goes, and a branch to a panic becomes one.
define void @checks() "quern-trusted" {
entry:
  %args = call ptr @quern.args()
  %x = load ptr, ptr %args, !quern.invariant !{}
  %field = getelementptr i8, ptr %args, i64 24
  %n = load i64, ptr %field, !quern.invariant !{}
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %inside = icmp ult i64 %n, 8
  call void @quern.check(i1 %inside, i64 0, i64 %n, i64 8)
  %at = getelementptr i8, ptr %x, i64 %n
  %byte = load i8, ptr %at
  %bound = zext i8 %byte to i64
  %more = icmp slt i64 %i, %bound
  br i1 %more, label %body, label %done
body:
  %twice = icmp ugt i64 8, %n
  call void @quern.check(i1 %twice, i64 0, i64 %n, i64 8)
  %far = icmp eq i64 %i, 100
  br i1 %far, label %fail, label %latch
fail:
  call void @quern.check(i1 false, i64 9, i64 0, i64 0)
  unreachable
latch:
  %next = add i64 %i, 1
  br label %loop
done:
  ret void
}
