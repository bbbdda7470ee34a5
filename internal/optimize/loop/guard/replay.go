package guard

import "github.com/quern/quern/internal/optimize/loop/nest"

// A resolver writes what a scan needs in terms of counters, and of memory that the nest
// does not change. Variables with one assignment each give way to their values. If a
// branch or a finished loop sets any, the scan instead replays what leads to them, on copies.
type resolver struct {
	*guard
	*nest.Replacer
	in       *scope
	replays  bool
	resolve  func(*nest.Expr)
	copies   map[*nest.Var]*nest.Var
	replayed map[*scope][]nest.Stmt
}

// resolverOf prepares for e, and for the bounds and conditions of the scope.
func (g *guard) resolverOf(e *nest.Expr, in *scope) *resolver {
	r := g.newResolver(e, in, false)
	if len(r.copies) > 0 {
		r = g.newResolver(e, in, true)
	}
	for known := 0; known < len(r.copies); {
		known = len(r.copies)
		for s, stmts := in, in.kept; s != nil; s, stmts = s.parent, s.preceding {
			r.replayed[s] = r.slice(stmts)
		}
	}
	return r
}

func (g *guard) newResolver(e *nest.Expr, in *scope, replays bool) *resolver {
	r := &resolver{guard: g, Replacer: g.n.NewReplacer(), in: in, replays: replays}
	r.resolve, r.copies, r.replayed = g.n.Visitor(r.visit), map[*nest.Var]*nest.Var{}, map[*scope][]nest.Stmt{}
	for r.resolve(e); in.parent != nil; in = in.parent {
		if in.loop == nil {
			r.resolve(in.cond)
		} else {
			g.n.Exprs(in.loop, r.resolve)
		}
	}
	return r
}

func (r *resolver) visit(part *nest.Expr) bool {
	switch {
	case part.Kind == nest.KindLoad:
		if r.written.Meets(part.Access.Array.Peers) || part.Access.Array.Rows {
			r.refuse("an index or bound comes from a table of rows, or from memory that the loop changes, so it is checked where it is used")
		}
		part.Access.Array.Fixed = true
	case part.Kind != nest.KindRead || part.Var.Uniform:
	case r.defs[part.Var].value != nil && !r.replays:
		def := r.defs[part.Var].value
		r.resolve(def)
		r.Exprs[part] = r.Expr(def)
	default:
		for s := r.in; s != nil; s = s.parent {
			if s.loop != nil && part.Var.Carried.Has(s.loop.Counter.Place) {
				r.refuseCarried()
			}
		}
		copied := r.n.NewVar(part.Type)
		copied.Carried = part.Var.Carried
		r.copies[part.Var], r.Exprs[part] = copied, r.n.Read(copied)
	}
	return true
}

func (r *resolver) refuseCarried() {
	r.refuse("an index or bound depends on earlier iterations, so it is checked where it is used")
}

// slice returns those of the statements that set the copied variables. Their operands may add more of these.
func (r *resolver) slice(stmts []nest.Stmt) (kept []nest.Stmt) {
	for _, s := range stmts {
		switch s := s.(type) {
		case *nest.Assign:
			if copied := r.copies[s.Var]; copied != nil {
				r.resolve(s.Value)
				kept = append(kept, &nest.Assign{Var: copied, Value: r.Expr(s.Value)})
			}
		case *nest.If:
			if then, otherwise := r.slice(s.Then), r.slice(s.Else); len(then)+len(otherwise) > 0 {
				r.resolve(s.Cond)
				kept = append(kept, nest.Branch(r.Expr(s.Cond), then, otherwise)...)
			}
		case *nest.Loop:
			if body := r.slice(s.Body); len(body) > 0 {
				if s.While != nil {
					r.refuseCarried()
				}
				r.n.Exprs(s, r.resolve)
				kept = append(kept, r.Stmts(s.WithBody())[0].(*nest.Loop).WithBody(body...))
			}
		}
	}
	return kept
}
