//quern:aot
package half

//go:generate go run ../tool/quern gen

// float16sFrom sets dst[i] to the value nearest to src[i], for all of src. It
// panics if dst is shorter.
//
//quern:kernel Float16sFrom
func float16sFrom[T float32 | float64](dst []Float16, src []T) {
	for i, x := range src {
		dst[i] = Float16From(x)
	}
}

// float16sTo sets dst[i] to src[i], exactly, for all of src. It panics if dst is
// shorter.
//
//quern:kernel Float16sTo
func float16sTo[T float32 | float64](dst []T, src []Float16) {
	for i, x := range src {
		dst[i] = T(x.Float32())
	}
}

// bfloat16sFrom sets dst[i] to the value nearest to src[i], for all of src. It
// panics if dst is shorter.
//
//quern:kernel BFloat16sFrom
func bfloat16sFrom[T float32 | float64](dst []BFloat16, src []T) {
	for i, x := range src {
		dst[i] = BFloat16From(x)
	}
}

// bfloat16sTo sets dst[i] to src[i], exactly, for all of src. It panics if dst is
// shorter.
//
//quern:kernel BFloat16sTo
func bfloat16sTo[T float32 | float64](dst []T, src []BFloat16) {
	for i, x := range src {
		dst[i] = T(x.Float32())
	}
}
