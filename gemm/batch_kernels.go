package gemm

// strided is matrices that each start Step elements after the one before.
type strided[T any] struct {
	Data         []T
	Stride, Step int
}

// productsGo sets each m×n matrix of c to the product of its a and b, with k terms in each sum.
//
//quern:kernel products
func productsGo[T Float](count, m, n, k int, a, b, c strided[T]) {
	eachProduct(count, m, n, k, a, b, b.Stride, 1, c)
}

// transposedProductsGo is [products] where each b is stored as n×k.
//
//quern:kernel transposedProducts
func transposedProductsGo[T Float](count, m, n, k int, a, b, c strided[T]) {
	eachProduct(count, m, n, k, a, b, 1, b.Stride, c)
}

// eachProduct takes the strides down the columns and along the rows of b.
func eachProduct[T Float](count, m, n, k int, a, b strided[T], down, along int, c strided[T]) {
	for item := range count {
		for i := range m {
			for j := range n {
				var sum T
				for p := range k {
					sum += a.Data[item*a.Step+i*a.Stride+p] * b.Data[item*b.Step+p*down+j*along]
				}
				c.Data[item*c.Step+i*c.Stride+j] = sum
			}
		}
	}
}
