// Package directives holds mistaken directives. A comment after each holds a pattern
// for the error.
package directives

//quern:kernel // want needs a name for the twin
func noName() {}

//quern:kernel reassociate // want needs a name for the twin
func onlyOption() {}

//quern:kernel Option fast // want unknown option "fast"; the options are reassociate, nofuse and serial
func option() {}

//quern:kernal Typo // want unknown directive; write //quern:kernel Name
func typo() {}

// quern:kernel Spaced // want no space after the slashes
func spaced() {}

//quern:kernel Detached // want marks no function; put it in the comment just above

func detached() {}

//quern:kernel Taken // want Taken is declared at .*directives.go:\d+, and quern gen declares the twin
func taken() {}

var Taken int

//quern:kernel Twice // want another directive .* also names its twin Twice
func once() {}

//quern:kernel Twice // want another directive .* also names its twin Twice
func twice() {}

func Resize(dst []int, n int, parallel func(func(y int))) {
	//quern:kernel Row // want a closure or a loop cannot be a kernel; extract .*\n\n\t//quern:kernel Row.*\n\tfunc resizePart\(dst \[\]int, n int, y int\) \{
	parallel(func(y int) {
		dst[y] = n
	})
}

func Total(rows <-chan []int) (sum int) {
	for row := range rows {
		//quern:kernel AddRow // want func totalPart\(row \[\]int, sum \*int\) \{\n\t\tfor _, v := range row \{\n\t\t\t\*sum \+= v
		for _, v := range row {
			sum += v
		}
	}
	return sum
}
