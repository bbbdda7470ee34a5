package rewrite_test

import (
	"slices"
	"testing"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/testing/nesttest"
)

// rewrites holds, by name, a way to apply each rewrite to a loop. It gives nil if that does not apply.
var rewrites = map[string]func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt{
	"Distribute": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		return ifDone(r.Distribute(outer, l))
	},
	"Unroll": func(r *rewrite.Rewriter, _ []*nest.Loop, l *nest.Loop) []nest.Stmt {
		if _, exact := l.MaxTrips(); !exact || !l.IsInnermost() {
			return nil
		}
		return ifDone(r.Unroll(l))
	},
	"Isolate": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		if !l.IsInnermost() {
			return nil
		}
		return ifDone(r.Isolate(r.Sites(outer, l), l))
	},
	"PeelBorders": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		if len(outer) > 0 {
			return nil
		}
		return ifDone(r.PeelBorders([]nest.Stmt{l}))
	},
	"Promote": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		stmts := r.Promote(outer, []nest.Stmt{l})
		return ifDone(stmts, nest.Contains[*nest.Assign](stmts))
	},
	"Hoist": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		stmts := r.Hoist(outer, []nest.Stmt{l})
		return ifDone(stmts, nest.Contains[*nest.Assign](stmts))
	},
	"StripMine": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		strips, ok := r.StripMine(outer, l, 2, func(e *nest.Expr) bool { return e.Kind == nest.KindOp })
		return ifDone([]nest.Stmt{strips}, ok)
	},
	// An independent loop may stand anywhere in its band.
	"Permute": func(r *rewrite.Rewriter, outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
		band := rewrite.Band(l)
		last := band[len(band)-1]
		order := append(slices.Clone(band[1:]), l)
		if len(band) < 2 {
			return nil
		} else if !r.Independent(r.Sites(outer, l), l, l) {
			if order = append([]*nest.Loop{last}, band[:len(band)-1]...); !r.Independent(r.Sites(outer, l), l, last) {
				return nil
			}
		}
		loops, ok := r.Permute(outer, band, order)
		return ifDone(rewrite.Wrap(loops, last.Body...), ok)
	},
}

func ifDone(stmts []nest.Stmt, done bool) []nest.Stmt {
	if !done {
		return nil
	}
	return stmts
}

// TestRewritesKeepResults applies each rewrite at each depth of random nests.
func TestRewritesKeepResults(t *testing.T) {
	for name, apply := range rewrites {
		t.Run(name, func(t *testing.T) {
			applied := 0
			nesttest.Each(t, 300, func(l *nesttest.Lifted) {
				if l.Guarded == nil {
					return
				}
				r := &rewrite.Rewriter{Nest: l.Tree.Nest, Depend: l.Guarded.Depend}
				tidy := r.Tidy(l.Guarded.Body)
				for depth := range nesttest.MaxDepth {
					before := applied
					stmts := nest.Transform(nil, tidy, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
						if loop, ok := s.(*nest.Loop); ok && len(outer) == depth {
							if stmts := apply(r, outer, loop); stmts != nil {
								applied++
								return stmts
							}
						}
						return []nest.Stmt{s}
					})
					if applied > before {
						l.Compare(t, name, stmts)
					}
				}
			})
			if t.Logf("applied %d times", applied); applied < 5 {
				t.Error("it is hardly ever applied")
			}
		})
	}
}
