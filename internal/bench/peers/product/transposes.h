// TRANS_A and TRANS_B may be defined as 1, for an operand that is stored transposed.
#ifndef TRANS_A
#define TRANS_A 0
#endif
#ifndef TRANS_B
#define TRANS_B 0
#endif
