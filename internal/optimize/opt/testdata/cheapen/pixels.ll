; The mean of three bytes needs 16-bit lanes, and no division.
define <16 x i8> @mean(<16 x i8> %r, <16 x i8> %g, <16 x i8> %b) {
  %red = zext <16 x i8> %r to <16 x i64>
  %green = zext <16 x i8> %g to <16 x i64>
  %blue = zext <16 x i8> %b to <16 x i64>
  %two = add <16 x i64> %red, %green
  %three = add <16 x i64> %two, %blue
  %mean = sdiv <16 x i64> %three, splat (i64 3)
  %byte = trunc <16 x i64> %mean to <16 x i8>
  ret <16 x i8> %byte
}

; The product fits 32 bits, and the sum does not.
define <16 x i64> @energy(<16 x i64> %sum, <16 x i16> %x) {
  %wide = sext <16 x i16> %x to <16 x i64>
  %square = mul <16 x i64> %wide, %wide
  %total = add <16 x i64> %sum, %square
  ret <16 x i64> %total
}

; These lanes fill one register as they are.
define <16 x i32> @distance(<16 x i8> %x, <16 x i8> %y) {
  %left = zext <16 x i8> %x to <16 x i32>
  %right = zext <16 x i8> %y to <16 x i32>
  %difference = sub <16 x i32> %left, %right
  %distance = call <16 x i32> @llvm.abs.v16i32(<16 x i32> %difference, i1 false)
  ret <16 x i32> %distance
}
