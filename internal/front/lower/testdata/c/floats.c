// The functions of libm whose results are exact, and complex numbers.
#include <complex.h>
#include <math.h>

static double complex cd(double re, double im) { return __builtin_complex(re, im); }
static float complex cf(float re, float im) { return __builtin_complex(re, im); }

void run(int n, const double *in, double *out) {
    const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 5e-324, -3e-310, 1e300, 2.5, -0.5, 1e-40};
    enum { SPECIALS = sizeof special / sizeof *special };
    for (int i = 0; i < n; i++) {
        double x = i < SPECIALS ? special[i] : in[i], y = in[n - 1 - i], whole;
        float f = x, fWhole;
        int exponent;
        *out++ = sqrt(x), *out++ = sqrtf(fabsf(f));
        *out++ = floor(x), *out++ = ceilf(f), *out++ = round(x), *out++ = rint(x), *out++ = truncf(f);
        *out++ = fmod(x, y), *out++ = fmin(x, y), *out++ = fmaxf(f, y), *out++ = fdim(x, y);
        *out++ = fma(x, y, 1), *out++ = copysign(y, isnan(x) ? 1 : x);
        *out++ = lround(y * 10), *out++ = llrintf(y * 10);
        *out++ = ldexp(x, 70 * i - 2200), *out++ = ldexp(y, -1040 - i / 2), *out++ = ldexpf(f, 5 * i - 170);
        *out++ = frexp(x, &exponent), *out++ = isfinite(x) ? exponent : 0;
        *out++ = frexpf(f, &exponent), *out++ = isfinite(f) ? exponent : 0;
        *out++ = modf(x, &whole), *out++ = whole;
        *out++ = modff(f, &fWhole), *out++ = fWhole;
        *out++ = !!isnan(x) + 2 * !!isinf(f) + 4 * !!isnormal(f) + 8 * !!isfinite(x) + 16 * fpclassify(f);

        double complex z = cd(x, y) * cd(in[i], 2);
        float complex w = cf(f, y) * cf(3, in[i]);
        *out++ = creal(z), *out++ = cimag(z), *out++ = crealf(w), *out++ = cimagf(w);
    }
    for (int i = 0; i < 5; i++) {
        double complex z = cd(special[i], special[4 - i]), w = cd(n - 63, 4);
        double complex results[] = {z * w, w / z, z / w, cd(n, i) / w};
        for (int k = 0; k < 4; k++) *out++ = creal(results[k]), *out++ = cimag(results[k]);
        *out++ = cabs(z), *out++ = cabsf(cf(n - 64, 4));
    }
}
