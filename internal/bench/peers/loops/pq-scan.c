// No compiler turns these look-ups into byte shuffles, so on amd64 the rival is written with them.
#ifdef __AVX2__
#include <immintrin.h>

#ifdef __AVX512BW__
// A vector holds the codes of two bytes j, and each half has its own tables.
enum { step = 2 };
typedef __m512i vector;
typedef unsigned short words __attribute__((vector_size(64)));

static words look_up(const unsigned char *tables, int high, words codes) {
    vector both = _mm512_loadu_si512(tables);
    return (words)_mm512_shuffle_epi8(high ? _mm512_shuffle_i32x4(both, both, 0xf5) : _mm512_shuffle_i32x4(both, both, 0xa0), (vector)codes);
}
#else
enum { step = 1 };
typedef __m256i vector;
typedef unsigned short words __attribute__((vector_size(32)));

static words look_up(const unsigned char *tables, int high, words codes) {
    return (words)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)tables + high)), (vector)codes);
}
#endif

_Static_assert(N % step == 0, "the bytes of a vector must come in pairs");

void kernel(const unsigned char codes[restrict M][N][32], const unsigned char tables[restrict N][32], int distances[restrict M][32]) {
    for (int block = 0; block < M; block++) {
        // The sums of whole words hold those of the odd bytes 256 times.
        words whole = {0}, odd = {0};
        for (int j = 0; j < N; j += step) {
            words c;
            __builtin_memcpy(&c, codes[block][j], sizeof c);
            words low = look_up(tables[j], 0, c & 0x0f0f), high = look_up(tables[j], 1, c >> 4 & 0x0f0f);
            whole += low + high;
            odd += (low >> 8) + (high >> 8);
        }
        words even = whole - (odd << 8);
        __m256i halves[2][step];
        __builtin_memcpy(halves[0], &even, sizeof even);
        __builtin_memcpy(halves[1], &odd, sizeof odd);
        __m256i e = step > 1 ? _mm256_add_epi16(halves[0][0], halves[0][step - 1]) : halves[0][0];
        __m256i o = step > 1 ? _mm256_add_epi16(halves[1][0], halves[1][step - 1]) : halves[1][0];
        __m256i first = _mm256_unpacklo_epi16(e, o), second = _mm256_unpackhi_epi16(e, o);
        __m256i *out = (__m256i *)distances[block];
        _mm256_storeu_si256(out, _mm256_cvtepu16_epi32(_mm256_castsi256_si128(first)));
        _mm256_storeu_si256(out + 1, _mm256_cvtepu16_epi32(_mm256_castsi256_si128(second)));
        _mm256_storeu_si256(out + 2, _mm256_cvtepu16_epi32(_mm256_extracti128_si256(first, 1)));
        _mm256_storeu_si256(out + 3, _mm256_cvtepu16_epi32(_mm256_extracti128_si256(second, 1)));
    }
}
#else
void kernel(const unsigned char codes[restrict M][N][32], const unsigned char tables[restrict N][32], int distances[restrict M][32]) {
    for (int block = 0; block < M; block++) {
        unsigned short sums[32] = {0};
        for (int j = 0; j < N; j++)
            for (int v = 0; v < 32; v++) sums[v] += tables[j][codes[block][j][v] & 15] + tables[j][16 + (codes[block][j][v] >> 4)];
        for (int v = 0; v < 32; v++) distances[block][v] = sums[v];
    }
}
#endif
