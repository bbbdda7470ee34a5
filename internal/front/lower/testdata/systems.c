// What each system has its own calls for. It needs no headers, so clang compiles it for any.
double pow(double, double), sin(double), cos(double), cabs(_Complex double), carg(_Complex double);
float powf(float, float), cabsf(_Complex float);

void run(int n, const double *in, double *out) {
    for (int i = 0; i < n; i++) out[i] = 2.5;
    out += n;
    for (int i = 0; i + 4 <= n; i++) {
        // Only a product with an infinity calls the library.
        _Complex double x = __builtin_complex(in[i], i % 5 ? in[i + 1] : 1 / 0.0), y = __builtin_complex(in[i + 2], i % 2 * in[i + 3]);
        _Complex double product = x * y, quotient = __builtin_complex(in[i], 0.0) / y;
        _Complex float narrow = (_Complex float)x * (_Complex float)y;
        *out++ = __real__ product, *out++ = __imag__ product, *out++ = __real__ quotient, *out++ = __imag__ narrow;
        *out++ = cabs(y), *out++ = carg(y), *out++ = cabsf(__builtin_complex(3.0f * i, 4.0f * i));
        *out++ = pow(10, in[i]), *out++ = powf(10, i % 4), *out++ = sin(in[i]), *out++ = cos(in[i]);
    }
}
