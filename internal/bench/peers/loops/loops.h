// Each C file here is the twin of a Go kernel in internal/bench/loops, which
// documents it. Its sizes are the constants M, N and K, given on the command
// line in the order of the kernel's row in table.go.

// The scalars of every kernel that takes any.
#define ALPHA 1.5
#define BETA 1.2

#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
