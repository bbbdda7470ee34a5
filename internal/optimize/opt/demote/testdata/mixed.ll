; Dekker's sum is exact only if every step is rounded.
define half @lost(half %x, half %y) {
  %sum = fadd nnan half %x, %y, !note !0
  %part = fsub half %sum, %x
  %lost = fsub half %y, %part
  ret half %lost
}

define <4 x i1> @vectors(<4 x bfloat> %x) {
  %square = fmul <4 x bfloat> %x, %x
  %minus = fneg <4 x bfloat> %square
  %less = fcmp ninf olt <4 x bfloat> %minus, splat (bfloat 1.0)
  ret <4 x i1> %less
}

; An extension is shared only where it has been computed on every path.
define float @branches(i1 %c, half %x, half %y) {
entry:
  %a = fadd half %x, 1.0
  br i1 %c, label %then, label %done
then:
  %b = fadd half %x, %y
  br label %done
done:
  %d = fadd half %x, %y
  %wide = fpext half %x to float
  ret float %wide
}

define half @fast(half %x) {
  %sum = fadd fast half %x, %x
  ret half %sum
}

!0 = !{!"kept"}
