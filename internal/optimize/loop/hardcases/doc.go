// Package hardcases has only tests: loops that other compilers have got wrong,
// run as twins, both small and above the sizes at which tiles and threads start.
package hardcases
