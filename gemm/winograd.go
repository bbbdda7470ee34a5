package gemm

import (
	"encoding/binary"

	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
)

// A CPU without a dot instruction for bytes multiplies 16-bit halves, and has twice as many
// units that add. Winograd's inner product (1968) trades half of the multiplications for additions:
//
//	a₀w₀ + a₁w₁ = (a₀ + w₁)(a₁ + w₀) − a₀a₁ − w₀w₁
//
// The excess of the inputs is summed once for each row, and that of the weights when they are
// packed. Both are made unsigned, so that adding words adds their halves.

func usesWinograd() bool {
	cpu := hostCPU()
	return cpu.Has(target.Dot2) && !cpu.Has(target.Dot4) && !cpu.Has(target.Dot4S)
}

// winogradWidth is that of its panels. Sixteen registers hold no wider a tile.
const winogradWidth = 16

// halves16 holds two inputs of a group: the first and third, or the second and fourth.
type halves16 uint32

func isHalves[A Byte | halves16]() bool {
	one := A(1)
	return one<<4<<4 != 0
}

const (
	evenBytes = 0x00ff00ff
	signBits  = 0x80808080
)

// crossGroup multiplies a group of inputs by one of weights, with the excess of both.
func crossGroup(even, odd, w uint32) int32 {
	x, y := even+w>>8&evenBytes, odd+w&evenBytes
	return int32(int16(x))*int32(int16(y)) + int32(int16(x>>16))*int32(int16(y>>16))
}

// makeUnsigned adds 128 to a panel's weights, padding included, and sums their excess.
func makeUnsigned(panel []byte, excess []int32) {
	for i := range panel {
		panel[i] ^= 0x80
	}
	for group := range len(panel) / quant.Group {
		excess[group%len(excess)] += crossGroup(0, 0, binary.LittleEndian.Uint32(panel[group*quant.Group:]))
	}
}

// packForWinograd also sums the excess of each column.
func packForWinograd(view weights[byte], excess []int32) packed[byte] {
	w := pack(view, winogradWidth, quant.Group)
	for first, depth := 0, w.full.Depth*quant.Group; first < w.split; first += winogradWidth {
		makeUnsigned(w.full.Data[first*depth:][:winogradWidth*depth], excess[first:][:winogradWidth])
	}
	makeUnsigned(w.edge.Data, excess[w.split:])
	return w
}

// splitRowsGo splits so many groups of each row into halves, and sets its Excess. That includes
// the inputs times the 128 that the weights gained.
//
//quern:kernel splitRows
func splitRowsGo(groups int, a operand.Rows[uint8], rows []quant.Row, to []halves16) {
	for i := range rows {
		var excess int32
		for p := range groups {
			word := binary.LittleEndian.Uint32(a.Data[i*a.Stride+p*quant.Group:][:quant.Group])
			even, odd := word&evenBytes, word>>8&evenBytes
			to[2*(i*groups+p)], to[2*(i*groups+p)+1] = halves16(even), halves16(odd)
			excess += crossGroup(even, odd, signBits)
		}
		rows[i].Excess = excess - int32(groups)*crossGroup(0, 0, signBits)
	}
}

func multiplyByWinograd[A Byte, C quant.Result](l *Int8Layer, c operand.Rows[C], o quant.Output, rows []quant.Row, a operand.Rows[A]) {
	groups := l.weights.full.Depth
	halves := exec.Borrow[halves16](len(rows) * 2 * groups)
	splitRows(groups, operand.Rows[uint8]{Data: exec.AsBytes(a.Data), Stride: a.Stride}, rows, halves.Data)
	multiplyPanels(l, c, o, rows, operand.Rows[halves16]{Data: halves.Data, Stride: 2 * groups})
	halves.Release()
}
