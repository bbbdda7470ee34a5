package textbook

// PlainInt8 sets c to a·b, as someone would write it who knows no dot instruction.
//
//quern:kernel TwinInt8
func PlainInt8(m, n, k int, a []uint8, b []int8, c []int32) {
	for i := range m {
		for j := range n {
			var s int32
			for p := range k {
				s += int32(a[i*k+p]) * int32(b[p*n+j])
			}
			c[i*n+j] = s
		}
	}
}

// PlainInt8Transposed is [PlainInt8] where b has a row for each column of c.
//
//quern:kernel TwinInt8Transposed
func PlainInt8Transposed(m, n, k int, a []uint8, b []int8, c []int32) {
	for i := range m {
		for j := range n {
			var s int32
			for p := range k {
				s += int32(a[i*k+p]) * int32(b[j*k+p])
			}
			c[i*n+j] = s
		}
	}
}
