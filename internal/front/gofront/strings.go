package gofront

import (
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/ir"
)

// orderOfStrings returns a number with the sign of the difference of two strings:
// that of their first unequal bytes, or else of their lengths.
func (l *lowerer) orderOfStrings(x, y value) *ir.Value {
	a, b := l.sequenceIn(x), l.sequenceIn(y)
	common := l.b.Op(ir.OpSMin, a.length, b.length)
	index, order := newRegister("i", ir.I64), newRegister("order", ir.I64)
	l.set(index, i64(0))
	l.set(order, l.b.Sub(a.length, b.length))
	header, body, differ, next, after := l.b.NewBlock("loop"), l.b.NewBlock("body"), l.b.NewBlock("differ"), l.b.NewBlock("next"), l.b.NewBlock("done")

	l.jump(header, header)
	i := l.get(index)
	l.b.CondBr(l.b.ICmp(ir.SLT, i, common), body, after)

	l.b.SetBlock(body)
	byteOf := func(s sequence) *ir.Value { return l.resize(l.load(l.at(s, i)).scalar(), ir.I64, false) }
	difference := l.b.Sub(byteOf(a), byteOf(b))
	l.b.CondBr(l.b.ICmp(ir.NE, difference, i64(0)), differ, next)

	l.b.SetBlock(differ)
	l.set(order, difference)
	l.jump(after, next)

	l.set(index, l.b.Add(i, i64(1)))
	l.jump(header, after)
	return l.get(order)
}

// extremeOfStrings evaluates min or max, whose operand wins if it compares with the
// best so far by the predicate.
func (l *lowerer) extremeOfStrings(t types.Type, wins ir.Predicate, all []value) value {
	best := all[0]
	for _, v := range all[1:] {
		better := l.b.ICmp(wins, l.orderOfStrings(v, best), i64(0))
		best = value{t, []*ir.Value{l.b.Select(better, v.parts[0], best.parts[0]), l.b.Select(better, v.parts[1], best.parts[1])}}
	}
	return best
}

// maxWord is the length up to which a constant string is compared without a loop.
const maxWord = 32

// word returns the short constant string that e is, if it is to be compared with a string of type t.
func (l *lowerer) word(e ast.Expr, t types.Type) (string, bool) {
	c := l.frame.fn.info.Types[e].Value
	if c == nil || !l.is(t, types.IsString) || len(constant.StringVal(c)) > maxWord {
		return "", false
	}
	return constant.StringVal(c), true
}

// equalsWord compares a string with a short constant, without a branch.
func (l *lowerer) equalsWord(x value, word string) *ir.Value {
	filler := l.constantInput(types.Typ[types.String], strconv.Quote(strings.Repeat(" ", maxWord)), "filler")
	block := l.b.Block()
	start := len(block.Values)
	equal := l.b.ICmp(ir.EQ, x.parts[1], i64(int64(len(word))))
	data, padded := l.b.Select(equal, x.parts[0], filler.parts[0]), append([]byte(word), make([]byte, 8)...)
	for at := 0; at < len(word); {
		t := ir.Int(8 << min(bits.Len(uint(len(word)-at))-1, 3))
		want := ir.ConstBits(t, binary.LittleEndian.Uint64(padded[at:]))
		equal = l.b.And(equal, l.b.ICmp(ir.EQ, l.b.Load(t, offsetBy(l.b, data, int64(at))), want))
		at += t.Size()
	}
	l.wordTests = append(l.wordTests, slices.Clone(block.Values[start:]))
	return equal
}

// hoistWordTests makes the comparisons of strings that are known at the start there, so
// that a loop which asks for the name of an activation sees only a flag.
func (l *lowerer) hoistWordTests(prologue *ir.Builder, isEarly func(*ir.Value) bool) {
	for _, test := range l.wordTests {
		test = slices.DeleteFunc(test, func(v *ir.Value) bool { return !slices.Contains(v.Block.Values, v) })
		isLate := func(arg *ir.Value) bool { return !arg.IsConst() && !isEarly(arg) && !slices.Contains(test, arg) }
		if slices.ContainsFunc(test, func(v *ir.Value) bool { return slices.ContainsFunc(v.Args, isLate) }) {
			continue
		}
		for _, v := range test {
			v.Block.Values = slices.DeleteFunc(v.Block.Values, func(other *ir.Value) bool { return other == v })
			prologue.Insert(v)
		}
	}
}

// assumeASCII returns the bytes of a string that a loop ranges over, and has the twin leave
// other text to Go. That test reads all of it, so the loop must be sure to do so too.
func (l *lowerer) assumeASCII(loop *ast.RangeStmt) sequence {
	text, refusal := l.expr(loop.X), l.refuseAt(loop.X, "ranges over the runes of a string")
	for node := range ast.Preorder(loop.Body) {
		jump, _ := node.(*ast.BranchStmt)
		if _, returns := node.(*ast.ReturnStmt); returns || jump != nil && (jump.Tok == token.BREAK || jump.Label != nil) {
			panic(refusal)
		}
	}
	for i := range l.block.Fields {
		if input := l.inputs[i].parts; l.conditions == 0 && len(input) == 2 && l.likely(text.parts[0]) == input[0] && l.likely(text.parts[1]) == input[1] {
			l.guesses = append(l.guesses, guess{text.parts[0], input[0], refusal}, guess{text.parts[1], input[1], refusal})
			l.block.Unfit = appendNew(l.block.Unfit, fmt.Sprintf("!%s(string(%s))", l.twinFunc("IsASCII"), l.fieldText(i)))
			l.needs.Predeclared = appendNew(l.needs.Predeclared, types.Universe.Lookup("string"))
			return l.sequenceIn(text)
		}
	}
	panic(refusal)
}
