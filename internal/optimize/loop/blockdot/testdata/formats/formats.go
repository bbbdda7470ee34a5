// Package formats has products of quantized blocks, in several layouts and spellings. All take
// results, blocks of weights, blocks of inputs, and the counts of tokens, rows and a row's blocks.
package formats

import (
	"encoding/binary"

	"github.com/quern/quern/half"
)

type inputs struct {
	scale  half.Float16
	levels [32]int8
}

type nibbles struct {
	scale  half.Float16
	levels [16]uint8
}

//quern:kernel Nibbles reassociate
func nibblesProduct(out []float32, w []nibbles, x []inputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for j, q := range &a.levels {
					s += (int32(q&15)-8)*int32(b.levels[j]) + (int32(q>>4)-8)*int32(b.levels[j+16])
				}
				sum += float32(s) * a.scale.Float32() * b.scale.Float32()
			}
			out[t*rows+r] = sum
		}
	}
}

// With as many tokens as a vector has lanes, their loop alone also looks like a product.
//
//quern:kernel SixteenTokens
func sixteenTokens(out []float32, w []nibbles, x []inputs, tokens, rows, blocks int) {
	if tokens == 16 && blocks == 8 {
		nibblesProduct(out, w, x, 16, rows, 8)
	}
}

//quern:kernel OneToken
func oneToken(out []float32, w []nibbles, x []inputs, _, rows, blocks int) {
	for r := range rows {
		for p := range blocks {
			a, s := &w[r*blocks+p], 0
			for j := range 16 {
				s += (int(a.levels[j]%16) - 8) * int(x[p].levels[2*j])
				s += (int(a.levels[j]/16) - 8) * int(x[p].levels[2*j+1])
			}
			out[r] += a.scale.Float32() * x[p].scale.Float32() * float32(s)
		}
	}
}

//quern:kernel Bytes
func bytesProduct(out []float32, w, x []inputs, tokens, rows, blocks int) {
	for t := range tokens {
		for r := range rows {
			sum := out[t*rows+r]
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for j := range a.levels {
					s += int32(int16(a.levels[j]) * int16(b.levels[j]))
				}
				sum += float32(s) * (a.scale.Float32() * b.scale.Float32())
			}
			out[t*rows+r] = max(sum, 0)
		}
	}
}

type fiveBits struct {
	scale half.Float16
	tops  [4]uint8
	lows  [16]uint8
}

//quern:kernel FiveBits
func fiveBitsProduct(out []float32, w []fiveBits, x []inputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				tops := binary.LittleEndian.Uint32(a.tops[:])
				var s int32
				for j := range 16 {
					first, second := a.lows[j]&15, int32(a.lows[j]>>4)
					if tops>>(j+16)&1 == 0 {
						second -= 16
					}
					s += int32(int8(first|uint8(tops>>j)&1<<4)-16)*int32(b.levels[j]) + second*int32(b.levels[j+16])
				}
				sum += float32(s) * a.scale.Float32() * b.scale.Float32()
			}
			out[r*tokens+t] = sum
		}
	}
}

type longInputs struct {
	scale  float32
	levels [128]int8
}

// A zeroPoint block packs eight levels into each word, and has a zero point of its own.
type zeroPoint struct {
	words [16]uint32
	scale half.BFloat16
	zero  uint8
}

//quern:kernel ZeroPoint
func zeroPointProduct(out []float32, w []zeroPoint, x []longInputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for i, word := range &a.words {
					for j := range 8 {
						s += (int32(word>>(4*j)&15) - int32(a.zero)) * int32(b.levels[8*i+j])
					}
				}
				sum += float32(s) * a.scale.Float32() * b.scale
			}
			out[t*rows+r] = sum
		}
	}
}

// A threeBits block has signed levels in three bits, of which the top ones lie apart.
type threeBits struct {
	lows   [32]uint8
	tops   [16]uint8
	scales [8]int8
	scale  half.Float16
}

//quern:kernel ThreeBits
func threeBitsProduct(out []float32, w []threeBits, x []longInputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for g := range 8 {
					for j := range 16 {
						level := int8((a.lows[g/4*16+j]>>(g%4*2)&3|a.tops[j]>>g&1<<2)<<5) >> 5
						s += int32(a.scales[g]) * int32(level) * int32(b.levels[g*16+j])
					}
				}
				sum += float32(s) * a.scale.Float32() * b.scale
			}
			out[t*rows+r] = sum
		}
	}
}

// A twoBits block has a float step and a float minimum for each group.
type twoBits struct {
	steps, mins [4]half.Float16
	levels      [32]uint8
}

//quern:kernel TwoBits
func twoBitsProduct(out []float32, w []twoBits, x []longInputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				for g := range 4 {
					var s, all int32
					for j := range 32 {
						input := int32(b.levels[g*32+j])
						s += int32(a.levels[g*8+j/4]>>(j%4*2)&3) * input
						all += input
					}
					sum += b.scale * (a.steps[g].Float32()*float32(s) + a.mins[g].Float32()*float32(all))
				}
			}
			out[t*rows+r] = sum
		}
	}
}

//quern:kernel Codebook
func codebookProduct(out []float32, w []nibbles, x []inputs, tokens, rows, blocks int, codebook *[16]int8) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for j, q := range &a.levels {
					s += int32(codebook[q&15])*int32(b.levels[j]) + int32(codebook[q>>4])*int32(b.levels[j+16])
				}
				sum += float32(s) * a.scale.Float32() * b.scale.Float32()
			}
			out[t*rows+r] = sum
		}
	}
}

// Unpacked copies its blocks, and unpacks their levels into an array first.
//
//quern:kernel Unpacked
func unpacked(out []float32, w []nibbles, x []inputs, tokens, rows, blocks int) {
	for t := range tokens {
		for r := range rows {
			var sum float32
			for p, a := range w[r*blocks:][:blocks] {
				b := x[t*blocks+p]
				var levels [32]int8
				for j, q := range a.levels {
					levels[j], levels[j+16] = int8(q&15)-8, int8(q>>4)-8
				}
				var s int32
				for j, level := range levels {
					s += int32(level) * int32(b.levels[j])
				}
				sum += float32(s) * a.scale.Float32() * b.scale.Float32()
			}
			out[t*rows+r] = sum
		}
	}
}

type signs struct {
	scale float32
	bits  [16]uint8
}

// Signs adds or subtracts, and never multiplies.
//
//quern:kernel Signs
func signsProduct(out []float32, w []signs, x []longInputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for j, v := range b.levels {
					if a.bits[j/8]>>(j%8)&1 == 1 {
						s += int32(v)
					} else {
						s -= int32(v)
					}
				}
				sum += float32(s) * a.scale * b.scale
			}
			out[t*rows+r] = sum
		}
	}
}

// Digits takes five weights from each byte in base 3, and others from words that it shifts along.
//
//quern:kernel Digits
func digitsProduct(out []float32, w []zeroPoint, x []longInputs, tokens, rows, blocks int) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				s := 0
				for i := range 4 {
					digits, word := uint8(a.words[i]), a.words[i+4]
					for j := range 5 {
						s += (int(digits%3)-1)*int(b.levels[4*j+i]) + int(word&7)*int(b.levels[20+5*i+j])
						digits, word = digits/3, word>>3
					}
				}
				sum += float32(s) * b.scale
			}
			out[t*rows+r] = sum
		}
	}
}

// WholeRows has no blocks in its source.
//
//quern:kernel WholeRows
func wholeRows(out []float32, w []uint8, x [][2]int8, tokens, rows, bytes int) {
	for t := range tokens {
		for r := range rows {
			var s int32
			for j, q := range w[r*bytes:][:bytes] {
				s += (int32(q&15)-8)*int32(x[t*bytes+j][0]) + (int32(q>>4)-8)*int32(x[t*bytes+j][1])
			}
			out[t*rows+r] = float32(s)
		}
	}
}

// Groups learns only at run time how many weights share a scale.
//
//quern:kernel Groups
func groups(out []float32, w, x []longInputs, tokens, rows, blocks int) {
	size := min(max(rows-rows%4, 0), 128)
	for t := range tokens {
		for r := range rows {
			var sum float32
			for p := range blocks {
				a, b := &w[r*blocks+p], &x[t*blocks+p]
				var s int32
				for j := range size {
					s += int32(a.levels[j]) * int32(b.levels[j])
				}
				sum += float32(s) * a.scale * b.scale
			}
			out[t*rows+r] = sum
		}
	}
}

// LoneNibbles has one sum.
//
//quern:kernel LoneNibbles
func loneNibbles(out []float32, w []nibbles, x []inputs, _, _, blocks int, codebook *[16]int8) {
	var sum float32
	for p := range blocks {
		var s int32
		for j, q := range &w[p].levels {
			s += (int32(q&15)-8)*int32(x[p].levels[j]) + 3*int32(codebook[q>>4])*int32(x[p].levels[j+16])
		}
		sum += float32(s) * w[p].scale.Float32()
	}
	out[0] = sum
}
