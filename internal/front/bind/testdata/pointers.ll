; Each function takes two slices of i32 and a number. Many go out of bounds for
; some of the sizes that the test tries.

@squares = constant [5 x i32] [i32 0, i32 1, i32 4, i32 9, i32 16]
@record = global { i8, i64, [2 x i16] } { i8 1, i64 -2, [2 x i16] [i16 3, i16 4] }

define i64 @step_pointers(ptr %a, ptr %b, i64 %n) {
entry:
  %end = getelementptr i32, ptr %a, i64 %n
  br label %head
head:
  %p = phi ptr [ %a, %entry ], [ %p.next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %body ]
  %q = phi ptr [ %b, %entry ], [ %q.next, %body ]
  %more = icmp ult ptr %p, %end
  br i1 %more, label %body, label %done
body:
  %x = load i32, ptr %p
  store i32 %x, ptr %q
  %wide = sext i32 %x to i64
  %sum.next = add i64 %sum, %wide
  %p.next = getelementptr inbounds i32, ptr %p, i32 1
  %q.next = getelementptr inbounds i8, ptr %q, i64 4
  br label %head
done:
  %from = ptrtoint ptr %b to i64
  %to = ptrtoint ptr %q to i64
  %bytes = sub i64 %to, %from
  %result = add i64 %sum, %bytes
  ret i64 %result
}

define i64 @swap_buffers(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = phi ptr [ %a, %entry ], [ %to, %loop ]
  %to = phi ptr [ %b, %entry ], [ %from, %loop ]
  %p = getelementptr i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %next = add i64 %i, 1
  %q = getelementptr i32, ptr %to, i64 %next
  store i32 %x, ptr %q
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %i
}

define i64 @leave_and_return(ptr %a, ptr %b, i64 %n) {
  %far = getelementptr inbounds i32, ptr %a, i64 -1000000000000
  %back = getelementptr inbounds [1000 x i32], ptr %far, i64 1000000000, i64 %n
  %x = load i32, ptr %back
  %result = zext i32 %x to i64
  ret i64 %result
}

define i64 @straddle_the_end(ptr %a, ptr %b, i64 %n) {
  %p = getelementptr i8, ptr %a, i64 %n
  %x = load <3 x i32>, ptr %p, align 64
  %q = getelementptr { i16, i64 }, ptr %b, i64 0, i32 1
  %y = load i64, ptr %q
  store <3 x i32> %x, ptr %b
  ret i64 %y
}

define i64 @select_null_or_table(ptr %a, ptr %b, i64 %n) {
  %odd = trunc i64 %n to i1
  %none = icmp eq i64 %n, 2
  %either = select i1 %odd, ptr %a, ptr @squares
  %base = select i1 %none, ptr null, ptr %either
  %p = getelementptr i32, ptr %base, i64 %n
  %x = load i32, ptr %p
  %isnull = icmp eq ptr %base, null
  %bit = zext i1 %isnull to i32
  %y = add i32 %x, %bit
  %result = zext i32 %y to i64
  ret i64 %result
}

define i64 @count_in_a_global(ptr %a, ptr %b, i64 %n) {
  %count = getelementptr { i8, i64, [2 x i16] }, ptr @record, i64 0, i32 1
  %old = load i64, ptr %count
  %new = add i64 %old, %n
  store i64 %new, ptr %count
  %p = getelementptr { i8, i64, [2 x i16] }, ptr @record, i64 0, i32 2, i64 %n
  %x = load i16, ptr %p
  store i16 %x, ptr %a
  ret i64 %new
}

define i64 @pointers_in_a_local(ptr %a, ptr %b, i64 %n) {
  %rows = alloca [3 x ptr]
  %copy = alloca [3 x ptr]
  %second = getelementptr ptr, ptr %rows, i64 1
  %inner = getelementptr i32, ptr %b, i64 2
  store ptr %a, ptr %rows
  store ptr %inner, ptr %second
  call void @llvm.memmove.p0.p0.i64(ptr %copy, ptr %rows, i64 24, i1 false)
  %which = and i64 %n, 3
  %slot = getelementptr ptr, ptr %copy, i64 %which
  %row = load ptr, ptr %slot
  %p = getelementptr i32, ptr %row, i64 %n
  store i32 77, ptr %p
  ret i64 0
}

define i64 @fresh_locals(ptr %a, ptr %b, i64 %n) {
entry:
  %count = and i64 %n, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %previous = phi ptr [ %a, %entry ], [ %kept, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum3, %loop ]
  %fixed = alloca [6 x i32]
  %sized = alloca i32, i64 %count
  %kept = alloca [6 x i32]
  %p = getelementptr i32, ptr %fixed, i64 %n
  %q = getelementptr i32, ptr %sized, i64 1
  %r = getelementptr i32, ptr %previous, i64 %n
  %s = getelementptr i32, ptr %kept, i64 %n
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  store i32 100, ptr %p
  store i32 1000, ptr %q
  %z = load i32, ptr %r
  %more.z = add i32 %z, 1
  store i32 %more.z, ptr %s
  %sum1 = add i32 %sum, %x
  %sum2 = add i32 %sum1, %y
  %sum3 = add i32 %sum2, %z
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 9
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %sum3 to i64
  ret i64 %result
}

define i64 @bulk(ptr %a, ptr %b, i64 %n) {
  %p = getelementptr i8, ptr %b, i64 5
  call void @llvm.memset.p0.i64(ptr %p, i8 9, i64 %n, i1 false)
  %twice = shl i64 %n, 1
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %p, i64 %twice, i1 false)
  ret i64 0
}

define i64 @lanes(ptr %a, ptr %b, i64 %n) {
  %mask = call <4 x i1> @quern.firstlanes(i64 %n)
  %x = call <4 x i32> @quern.maskedload(ptr %a, <4 x i1> %mask)
  %y = call <4 x i32> @quern.gather(ptr %b, <4 x i32> <i32 1, i32 0, i32 6, i32 -1>, <4 x i1> %mask)
  %z = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 5, i32 poison, i32 4, i32 1>
  call void @quern.maskedstore(<4 x i32> %z, ptr %b, <4 x i1> %mask)
  ret i64 0
}

define i64 @divide(ptr %a, ptr %b, i64 %n) {
entry:
  store i32 1, ptr %a
  %q = sdiv i64 -9223372036854775808, %n
  %by = insertelement <2 x i64> <i64 3, i64 undef>, i64 %n, i32 1
  %less = sub <2 x i64> %by, <i64 0, i64 2>
  %r = urem <2 x i64> <i64 10, i64 10>, %less
  store <2 x i64> %r, ptr %b
  %three = icmp eq i64 %n, 3
  br i1 %three, label %never, label %done
never:
  unreachable
orphan:
  br label %done
done:
  %result = phi i64 [ %q, %entry ], [ 1, %orphan ]
  ret i64 %result
}
