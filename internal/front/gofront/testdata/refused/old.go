//go:build go1.21

package refused

//quern:kernel OldLoop
func oldLoop(x []int) int {
	first := new(int)
	for i, v := range x { // want keeps a pointer to or in the loop variable v
		if i == 0 {
			first = &v
		}
	}
	return *first
}
