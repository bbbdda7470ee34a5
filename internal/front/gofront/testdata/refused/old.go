//go:build go1.21

package refused

//quern:kernel OldLoop
func oldLoop(x []int) int {
	first := new(int)
	for i, v := range x { // want pointer to the loop variable v outlives its iteration
		if i == 0 {
			first = &v
		}
	}
	return *first
}
