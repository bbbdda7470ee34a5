// Package branchy has only tests: loops with rare branches, carried indices and
// serial chains, run as twins on data in which each branch is taken never, seldom, often and always.
package branchy
