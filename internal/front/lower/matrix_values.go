package lower

import "github.com/quern/quern/ir"

// product multiplies the matrices x and y, starting each sum from its first term.
func (l *flattener) product(v *ir.Value, x, y *ir.Type) *ir.Value {
	multiply, add := ir.OpFMul, ir.OpFAdd
	if x.Elem.IsInt() {
		multiply, add = ir.OpMul, ir.OpAdd
	}
	flags := v.Flags & ir.Fast
	depth, cols := x.Cols, y.Cols
	if t := l.asValue(v.Type); t.IsVector() && v.Args[0].Type.IsVector() && v.Args[1].Type.IsVector() {
		var sum *ir.Value
		for k := range depth {
			column := pick(l.Builder, v.Args[0], t.Len, func(i int) int { return i/cols*depth + k })
			row := pick(l.Builder, v.Args[1], t.Len, func(i int) int { return k*cols + i%cols })
			term := l.Op(multiply, column, row).With(flags)
			if k > 0 {
				term = l.Op(add, sum, term).With(flags)
			}
			sum = term
		}
		return sum
	}
	left, right := l.inLocal(v.Args[0], x), l.inLocal(v.Args[1], y)
	nothing := ir.Zero(x.Elem)
	if x.Elem.IsFloat() {
		nothing = ir.ConstBits(x.Elem, x.Elem.FloatFormat().Sign()) // -0 + x is x for every x
	}
	return l.tabulate(v.Type, func(r, c *ir.Value) *ir.Value {
		return l.Loop(i64(0), i64(depth), i64(1), []*ir.Value{nothing}, func(k *ir.Value, sum []*ir.Value) []*ir.Value {
			term := l.Op(multiply, l.Load(x.Elem, left(r, k)), l.Load(x.Elem, right(k, c))).With(flags)
			return []*ir.Value{l.Op(add, sum[0], term).With(flags)}
		})[0]
	})
}

func (l *flattener) transpose(v *ir.Value, x *ir.Type) *ir.Value {
	if v.Args[0].Type.IsVector() {
		return pick(l.Builder, v.Args[0], x.Len, func(i int) int { return i%x.Rows*x.Cols + i/x.Rows })
	}
	at := l.inLocal(v.Args[0], x)
	return l.tabulate(v.Type, func(r, c *ir.Value) *ir.Value { return l.Load(x.Elem, at(c, r)) })
}

// An addressing gives the address of the element in row r and column c.
type addressing func(r, c *ir.Value) *ir.Value

func (l *flattener) local(t *ir.Type) (*ir.Value, addressing) {
	local := ir.NewBuilder(l.Block().Func.Entry()).Alloca(l.inMemory(t))
	return local, func(r, c *ir.Value) *ir.Value { return l.GEP(t.Elem, local, l.Add(l.Mul(r, i64(t.Cols)), c)) }
}

// inLocal puts the flat value of a matrix t in memory, where loops can index it.
func (l *flattener) inLocal(value *ir.Value, t *ir.Type) addressing {
	local, at := l.local(t)
	l.Store(value, local).Align = t.Align()
	return at
}

// tabulate builds loops that fill a matrix t, and returns its flat value.
func (l *flattener) tabulate(t *ir.Type, element func(r, c *ir.Value) *ir.Value) *ir.Value {
	local, at := l.local(t)
	l.For(i64(0), i64(t.Rows), func(r *ir.Value) {
		l.For(i64(0), i64(t.Cols), func(c *ir.Value) { l.Store(element(r, c), at(r, c)) })
	})
	result := l.Load(l.asValue(t), local)
	result.Align = t.Align()
	return result
}

// part flattens an extractvalue or insertvalue on a value whose type was whole.
// One that leads to or into matrices goes through memory, where an index is an offset.
func (l *flattener) part(v *ir.Value, whole *ir.Type) *ir.Value {
	p := follow(whole, len(v.Indices), func(i int) int { return v.Indices[i] })
	if p.run == nil {
		l.retype(v)
		return l.Insert(v)
	}
	partType := whole.PartAt(v.Indices)
	if isRowArray(partType) {
		l.fail(v.Errorf("take a matrix apart by its rows, not as their array"))
		return ir.Zero(l.asValue(v.Type))
	}
	indices, offset := []*ir.Value{i64(0)}, 0
	for i, index := range v.Indices {
		if i < p.kept {
			indices = append(indices, ir.ConstInt(ir.I32, int64(index)))
		} else {
			offset += index * p.strides[i-p.kept]
		}
	}
	local, _ := l.local(whole)
	address := l.GEP(local.Elem, local, append(indices, i64(offset))...)
	unaligned := func(access *ir.Value) *ir.Value {
		access.Align = 1
		return access
	}
	unaligned(l.Store(v.Args[0], local))
	if v.Op == ir.OpExtractValue {
		return unaligned(l.Load(l.asValue(partType), address))
	}
	unaligned(l.Store(v.Args[1], address))
	return unaligned(l.Load(l.asValue(whole), local))
}
