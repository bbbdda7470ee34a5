package lift

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A carried is any other phi of a loop's header.
type carried struct {
	phi *ir.Value
	v   *nest.Var
}

// carry gives each phi a variable with its first value. A sum that goes on
// through nested loops keeps one variable, so that those loops nest perfectly.
func (l *lifter) carry(source *cfg.Loop, c *nest.Counter, phis []*ir.Value) []carried {
	vars := make([]carried, len(phis))
	for i, phi := range phis {
		l.needScalar(phi.Type)
		start := phi.Incoming(source.Preheader())
		value := l.expr(start)
		v := value.Var
		if source == l.root || v == nil || start.Op != ir.OpPhi || start.Block != source.Parent.Header ||
			!v.Carried.Meets(l.n.Counters()) || countUses(source.Parent, start) != 1 {
			v = l.n.NewVar(phi.Type)
			v.Name = phi.Name
			l.assign(v, value)
		}
		v.Carried = v.Carried.With(c.Place)
		vars[i] = carried{phi, v}
	}
	for _, each := range vars {
		l.values[each.phi] = l.n.Read(each.v)
	}
	return vars
}

func countUses(loop *cfg.Loop, v *ir.Value) (count int) {
	for _, b := range loop.Blocks {
		for _, user := range b.Values {
			for _, arg := range user.Args {
				if arg == v {
					count++
				}
			}
		}
	}
	return count
}

// advance gives the variables their next values, all as if at once.
func (l *lifter) advance(vars []carried, latch *ir.Block) {
	var waiting []*nest.Assign
	for _, each := range vars {
		if next := l.expr(each.phi.Incoming(latch)); next.Var != each.v {
			waiting = append(waiting, &nest.Assign{Var: each.v, Value: next})
		}
	}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(s *nest.Assign) bool {
			return !slices.ContainsFunc(waiting, func(other *nest.Assign) bool {
				return other != s && other.Value.Uses.Has(s.Var.Place)
			})
		})
		if i >= 0 {
			l.assign(waiting[i].Var, waiting[i].Value)
			waiting = slices.Delete(waiting, i, i+1)
			continue
		}
		for _, s := range waiting {
			s.Value = l.assign(l.n.NewVar(s.Var.Type), s.Value)
		}
	}
}
