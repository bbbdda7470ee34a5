; Phi, select, nested arrays, a row, an element, and another address space.
%class.matrix.float.2.3 = type { [2 x <3 x float>] }

define void @run([72 x float]* %data, i32 %i) {
entry:
  %far = addrspacecast [72 x float]* %data to [72 x float] addrspace(3)*
  %grid = bitcast [72 x float] addrspace(3)* %far to [3 x [4 x %class.matrix.float.2.3]] addrspace(3)*
  %first = getelementptr [3 x [4 x %class.matrix.float.2.3]], [3 x [4 x %class.matrix.float.2.3]] addrspace(3)* %grid, i32 0, i32 1, i32 %i
  %end = getelementptr [3 x [4 x %class.matrix.float.2.3]], [3 x [4 x %class.matrix.float.2.3]] addrspace(3)* %grid, i32 0, i32 2, i32 3
  %odd = trunc i32 %i to i1
  %chosen = select i1 %odd, %class.matrix.float.2.3 addrspace(3)* %first, %class.matrix.float.2.3 addrspace(3)* %end
  %row = getelementptr %class.matrix.float.2.3, %class.matrix.float.2.3 addrspace(3)* %chosen, i32 -1, i32 0, i32 1
  %bottom = load <3 x float>, <3 x float> addrspace(3)* %row, align 4
  %x = extractelement <3 x float> %bottom, i32 2
  br label %loop

loop:
  %at = phi %class.matrix.float.2.3 addrspace(3)* [ %first, %entry ], [ %next, %loop ]
  %element = getelementptr %class.matrix.float.2.3, %class.matrix.float.2.3 addrspace(3)* %at, i32 0, i32 0, i32 1, i32 %i
  store float %x, float addrspace(3)* %element
  %next = getelementptr %class.matrix.float.2.3, %class.matrix.float.2.3 addrspace(3)* %at, i32 1
  %done = icmp eq %class.matrix.float.2.3 addrspace(3)* %next, %end
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
