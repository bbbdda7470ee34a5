package compile

import "github.com/quern/quern/ir"

// A twin's stored IR has no positions, which any edit would change. The faults of its
// checks have sites instead. Between these two passes, a site is the line of a position
// in SiteFile.

// SiteFile is the file of a position whose line is the site of a fault.
const SiteFile = "(site)"

func liftSites(f *ir.Function) {
	for v := range f.Instructions {
		if v.Op != ir.OpCheck {
			continue
		}
		if fault := ir.Fault(v.Args[1].Int()); fault.Site() != 0 && !fault.IsExit() {
			v.Pos, v.Args[1] = ir.Pos{File: SiteFile, Line: fault.Site()}, ir.ConstInt(ir.I64, int64(fault.At(0)))
		}
	}
}

func stampSites(f *ir.Function) {
	for v := range f.Instructions {
		if v.Op == ir.OpCheck && v.Pos.File == SiteFile && !ir.Fault(v.Args[1].Int()).IsExit() {
			v.Args[1] = ir.ConstInt(ir.I64, int64(ir.Fault(v.Args[1].Int()).At(v.Pos.Line)))
		}
	}
}
