// This program compiles every twin of the project, and names those that would run as Go.
package main

import (
	"fmt"

	"github.com/quern/quern"
	_ "github.com/quern/quern/internal/bench/suite"
	_ "github.com/quern/quern/lapack"
)

func main() {
	quern.Precompile()
	for _, twin := range quern.Twins() {
		if twin.Fallback != nil {
			fmt.Printf("%s: %v\n", twin.Name, twin.Fallback)
		}
	}
	fmt.Println(len(quern.Twins()), "twins")
}
