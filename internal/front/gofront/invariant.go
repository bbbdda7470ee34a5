package gofront

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// markInvariant flags the loads of memory that, by Go's types, nothing in the kernel
// writes. Numbers in slices are left out, as programs do reinterpret those.
func (l *lowerer) markInvariant(t *targets) {
	var writes []access
	for v := range l.f.Instructions {
		if a, ok := l.accesses[v]; ok && v.Op != ir.OpLoad && t.reachesGo(writtenAddress(v)) {
			if a = (access{part: part{typ: a.typ, role: a.role, route: a.route}}); !slices.Contains(writes, a) {
				writes = append(writes, a)
			}
		}
	}
	for v := range l.f.Instructions {
		a, ok := l.accesses[v]
		switch {
		case !ok || v.Op != ir.OpLoad:
		case v.Block == l.f.Entry():
			v.With(ir.Invariant)
		case t.mayDie(v.Args[0]) || t.of[v.Args[0]][t.block] || t.reachesMade(v.Args[0]):
		case a.isNumber() && a.route == byElement && !a.global && !a.isSize:
		case !slices.ContainsFunc(writes, a.mayOverlap):
			v.With(ir.Invariant)
		}
	}
}

func writtenAddress(write *ir.Value) *ir.Value {
	if write.Op == ir.OpStore {
		return write.Args[1]
	}
	return write.Args[0]
}

func (a access) isNumber() bool { return a.role == number || a.role == halfBits }

// mayOverlap reports whether a write may change what a reads. A write without a
// type is one of numbers of any kind.
func (a access) mayOverlap(write access) bool {
	switch {
	case write.typ == nil:
		return a.isNumber()
	case a.isNumber() != write.isNumber(), !a.isNumber() && a.role != write.role, a.typ.Bits != write.typ.Bits, a.isSize && write.typ.IsFloat():
		return false
	}
	return a.route == write.route || a.route == byPointer || write.route == byPointer
}

// hoistLoads moves the invariant loads of fields and package-level variables to
// the start of the function, where the loop optimizer sees them as loop invariants.
// The tests for nil that they need go there too; one that fails declines the call.
// So do the assumptions about functions and interfaces.
func (l *lowerer) hoistLoads() {
	for check := range l.speculations {
		if a, ok := l.accesses[check.Args[2]]; ok {
			a.role = pointer
			l.accesses[check.Args[2]] = a
		}
	}
	h := l.findPaths()
	tested := map[[2]*ir.Value]bool{}
	replaced := map[*ir.Value]*ir.Value{}
	first := map[string]*ir.Value{}
	prologue := ir.NewBuilder(l.f.Entry())
	prologue.Pos = l.f.Pos
	for _, block := range slices.Clone(l.f.Blocks[1:]) {
		block.Values = slices.DeleteFunc(block.Values, func(v *ir.Value) bool {
			if refusal := l.speculations[v]; refusal != nil {
				word, expected := cmp.Or(replaced[v.Args[0].Args[0]], v.Args[0].Args[0]), v.Args[0].Args[1]
				if word == v.Args[0].Args[0] && word.Block != l.f.Entry() {
					panic(refusal)
				}
				if pair := [2]*ir.Value{word, expected}; !tested[pair] {
					tested[pair] = true
					l.declineIf(prologue, ir.NE, word, expected)
				}
				return true
			}
			if _, isNilCheck := l.nilChecks[v]; isNilCheck {
				pointer := v.Args[0].Args[0]
				path := h.paths[pointer]
				if h.assumed[path] && !h.nonNil[path] && (pointer.Block == l.f.Entry() || first[path] != nil) {
					h.nonNil[path] = true
					if first[path] != nil {
						pointer = first[path]
					}
					l.declineIf(prologue, ir.EQ, pointer, ir.Zero(ir.Ptr))
				}
				return h.nonNil[path] || pointer.Op == ir.OpAlloca || pointer.Op == ir.OpGEP
			}
			path := h.paths[v]
			if v.Op != ir.OpLoad || path == "" {
				return false
			}
			base, offset := fieldBase(v.Args[0])
			if !h.nonNil[h.paths[base]] {
				return false
			}
			if first[path] == nil {
				if hoisted := replaced[base]; hoisted != nil {
					base = hoisted
				}
				first[path] = prologue.Load(v.Type, offsetBy(prologue, base, offset)).With(v.Flags).Named(fieldName(l.accesses[v]))
			}
			replaced[v] = first[path]
			return true
		})
	}
	l.f.ReplaceUses(replaced)
	hoisted := slices.Collect(maps.Values(first))
	isEarly := func(v *ir.Value) bool { return v.Block == l.f.Entry() || slices.Contains(hoisted, v) }
	l.hoistWordTests(prologue, isEarly)
	l.exitsToChecks(prologue, isEarly)
	objects := map[*ir.Value]bool{}
	for v, path := range h.paths {
		objects[cmp.Or(replaced[v], v)] = h.nonNil[path] && isEarly(cmp.Or(replaced[v], v))
	}
	l.shadowPositions(prologue, func(v *ir.Value) bool { return objects[v] })
}

func fieldName(a access) string {
	if a.route == byElement {
		return ""
	}
	return strings.TrimPrefix(string(a.route), string(byVariable))
}

// pathFacts names the values that are reached from the inputs through fields alone.
type pathFacts struct {
	paths map[*ir.Value]string
	// assumed holds the pointers that are nil only when the Go function is likely to panic.
	assumed map[string]bool
	nonNil  map[string]bool
}

func (l *lowerer) findPaths() pathFacts {
	h := pathFacts{map[*ir.Value]string{}, map[string]bool{}, map[string]bool{}}
	for i, input := range l.inputs {
		for k, part := range input.parts {
			if l.accesses[part].role == pointer {
				path := fmt.Sprint(i, ".", k)
				h.paths[part], h.assumed[path], h.nonNil[path] = path, true, strings.HasPrefix(l.block.Fields[i].Init, "&")
			}
		}
	}
	checking := map[*ir.Value]bool{}
	for v := range l.f.Instructions {
		if always, isNilCheck := l.nilChecks[v]; isNilCheck {
			checking[v.Args[0]] = true
			if path := h.paths[v.Args[0].Args[0]]; path != "" && always {
				h.assumed[path] = true
			}
		}
		if v.Op == ir.OpLoad && v.Flags.Has(ir.Invariant) {
			if base, offset := fieldBase(v.Args[0]); h.paths[base] != "" && l.accesses[base].role == pointer {
				h.paths[v] = fmt.Sprint(h.paths[base], "+", offset, ":", v.Type.Kind)
			}
		}
	}
	// A pointer that the kernel compares may well be nil.
	for v := range l.f.Instructions {
		if v.Op == ir.OpICmp && !checking[v] {
			delete(h.assumed, h.paths[v.Args[0]])
			delete(h.assumed, h.paths[v.Args[1]])
		}
	}
	for check := range l.speculations {
		if path := h.paths[check.Args[2]]; path != "" {
			h.assumed[path] = true
		}
	}
	return h
}

// fieldBase splits the address of a field into its object and offset.
func fieldBase(address *ir.Value) (base *ir.Value, offset int64) {
	for address.Op == ir.OpGEP && address.Flags.Has(ir.InBounds) {
		address, offset = address.Args[0], offset+address.Args[1].Int()
	}
	return address, offset
}

// declineIf ends the prologue's block with a test of "x p y", and goes on in a new one.
func (l *lowerer) declineIf(prologue *ir.Builder, p ir.Predicate, x, y *ir.Value) {
	block := prologue.Block()
	body := block.Succs()[0]
	block.Values = block.Values[:len(block.Values)-1]
	decline, next := l.f.NewBlock("decline"), l.f.NewBlock("")
	prologue.CondBr(prologue.ICmp(p, x, y), decline, next).With(ir.Unlikely)

	l.b.SetBlock(decline)
	declined := l.fieldFor(Field{Name: DeclinedField, Type: types.Typ[types.Bool]}, func(_ int, f Field) bool { return f.Name == DeclinedField })
	l.writeField(declined, scalarValue(types.Typ[types.Bool], ir.ConstBool(true)))
	l.b.Ret()

	prologue.SetBlock(next)
	prologue.Br(body)
}
