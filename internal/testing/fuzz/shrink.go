package fuzz

import (
	"cmp"
	"slices"
)

// Shrink returns a smaller case that still fails, and its verdict.
func (c *Checker) Shrink(failing Case, verdict Verdict) (Case, Verdict, error) {
	return shrink(failing, verdict, func(cases []Case) ([]Verdict, error) { return c.Check(cases, verdict.AgainstGo) })
}

func shrink(failing Case, verdict Verdict, check func([]Case) ([]Verdict, error)) (Case, Verdict, error) {
	const batch = 12
	for shrunk := true; shrunk; {
		shrunk = false
		for candidates := range slices.Chunk(failing.smaller(), batch) {
			verdicts, err := check(candidates)
			if err != nil {
				return failing, verdict, err
			}
			if i := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.Problem != "" }); i >= 0 {
				failing, verdict, shrunk = candidates[i], verdicts[i], true
				break
			}
		}
	}
	return failing, verdict, nil
}

// smaller returns the cases that are one step simpler, the boldest steps first.
func (c Case) smaller() (cases []Case) {
	if len(c.Recipes) > 1 {
		for _, r := range c.Recipes {
			cases = append(cases, Case{c.Program, []Recipe{r}})
		}
		return cases
	}
	for _, d := range c.disguise.smaller() {
		p := *c.Program
		p.disguise = d
		cases = append(cases, Case{&p, c.Recipes})
	}
	bodies := c.body.smaller()
	slices.SortStableFunc(bodies, func(a, b *node) int { return cmp.Compare(a.size(), b.size()) })
	for _, body := range bodies {
		p := *c.Program
		p.body = body
		cases = append(cases, Case{&p, c.Recipes})
	}
	for _, r := range c.Recipes[0].smaller() {
		cases = append(cases, Case{c.Program, []Recipe{r}})
	}
	return cases
}

func (r Recipe) smaller() (recipes []Recipe) {
	try := func(change func(*Recipe)) {
		changed := r
		if change(&changed); changed != r {
			recipes = append(recipes, changed)
		}
	}
	try(func(r *Recipe) { r.Overlap = false })
	try(func(r *Recipe) { r.Short = false })
	try(func(r *Recipe) { r.Special = false })
	for _, eighths := range []int{1, 4, 7} {
		for i := range r.Sizes {
			try(func(r *Recipe) { r.Sizes[i] = r.Sizes[i] * eighths / 8 })
		}
	}
	return recipes
}

func (n *node) size() int {
	size := 1
	for _, child := range n.children {
		size += child.size()
	}
	return size
}

// smaller returns n with one statement dropped, or one expression or if replaced by a part of it.
func (n *node) smaller() (variants []*node) {
	with := func(children []*node) *node {
		variant := *n
		variant.children = children
		return &variant
	}
	for i, child := range n.children {
		switch {
		case n.kind == blockKind:
			variants = append(variants, with(slices.Delete(slices.Clone(n.children), i, i+1)))
		case child.kind == n.kind, child.kind == blockKind && n.loop == nil && len(n.children) > 1:
			variants = append(variants, child)
		}
		for _, variant := range child.smaller() {
			variants = append(variants, with(slices.Replace(slices.Clone(n.children), i, i+1, variant)))
		}
	}
	return variants
}
