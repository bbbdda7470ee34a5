// The functions of libm that round. Their results may differ in the last places.
#include <math.h>

void run(int n, const double *in, double *out) {
    const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 5e-324, -3e-310, 1e300, 1, -1, 1000, 710, 1e-9, 27};
    enum { SPECIALS = sizeof special / sizeof *special };
    for (int i = 0; i < n; i++) {
        double x = i < SPECIALS ? special[i] : in[i] / (1 + i % 3 * 2), y = in[n - 1 - i];
        *out++ = exp(x), *out++ = exp2(x), *out++ = expm1(x), *out++ = pow(10, x), *out++ = pow(2, i - 9);
        *out++ = log(x), *out++ = log2(x), *out++ = log10(x), *out++ = log1p(x), *out++ = pow(fabs(y), x);
        *out++ = sin(x), *out++ = cos(x), *out++ = tan(x), *out++ = asin(x), *out++ = acos(x), *out++ = atan(x);
        *out++ = sinh(x), *out++ = cosh(x), *out++ = tanh(x), *out++ = asinh(x), *out++ = acosh(x), *out++ = atanh(x);
        *out++ = cbrt(x), *out++ = erf(x), *out++ = hypot(x, y), *out++ = atan2(x, y), *out++ = atan2(y, x);
        for (int k = 0; k < 8; k++) *out++ = atan2(x, special[k]), *out++ = hypot(x, special[k]);
    }
}
