// Runs a test's function on doubles from standard input, and writes its results
// to standard output.
#include <stdio.h>

enum { INPUTS = 67, OUTPUTS = 8192 };

void run(int n, const double *in, double *out);

int main(void) {
    static double in[INPUTS], out[OUTPUTS];
    if (fread(in, sizeof in, 1, stdin) != 1) return 1;
    run(INPUTS, in, out);
    return fwrite(out, sizeof out, 1, stdout) != 1;
}
