package opt

import (
	"strings"

	"github.com/quern/quern/internal/optimize/opt/demote"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// DemoteF16 leaves a back end only the arithmetic on half that it supports, and the
// conversions between half and float. It has nothing to do with bfloat but move it.
func DemoteF16(f *ir.Function, supports func(*ir.Value) bool) {
	demote.Run(f, func(v *ir.Value, narrow *ir.Type) bool {
		// The question is about one lane, as vectors have yet to be split.
		lane := ir.Value{Op: v.Op, Pred: v.Pred, Type: v.Type.Scalar()}
		for range v.Args {
			lane.Args = append(lane.Args, ir.Zero(narrow))
		}
		return narrow == ir.Half && !v.Op.IsConversion() && supports(&lane)
	})
	demote.ExpandBFloat(f)
}

// demoteModule is demote-f16 for IR that another compiler will finish.
func demoteModule(m *ir.Module, o Options) error {
	for _, f := range m.Funcs {
		native := computesHalf(f, o.CPU)
		counts := demote.Run(f, func(v *ir.Value, narrow *ir.Type) bool { return v.Flags.Has(ir.Fast) || native && narrow == ir.Half })
		for op, n := range counts.Changed {
			if n > 0 {
				o.Stats.Add("demoted instructions", n)
				o.Stats.Add("demoted "+ir.Op(op).String(), n)
			}
		}
		o.Stats.Add("extensions added", counts.Extensions)
		o.Stats.Add("truncations added", counts.Truncations)
	}
	return nil
}

// computesHalf goes by f's target features, or if it names none by the CPU.
func computesHalf(f *ir.Function, cpu *target.CPU) bool {
	features, _ := f.Attribute("target-features")
	if features == "" {
		return cpu != nil && cpu.Has(target.HalfArithmetic)
	}
	enabled := map[string]bool{} // the last mention of a feature counts
	for feature := range strings.SplitSeq(features, ",") {
		enabled[strings.TrimLeft(feature, "+-")] = strings.HasPrefix(feature, "+")
	}
	return enabled["fullfp16"] || enabled["fp16fml"] || enabled["avx512fp16"]
}
