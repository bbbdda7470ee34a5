package x86

import (
	"math/bits"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// bySize holds the forms for elements of 1, 2, 4 and 8 bytes; 0 where there is none.
type bySize [4]mach.Op

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

func (b *bySize) at(bytes int) mach.Op { return b[log2(bytes)] }

// byFloat holds the forms for packed floats, packed doubles, one float and one double.
type byFloat [4]mach.Op

func (b *byFloat) of(t *ir.Type) mach.Op {
	i := 0
	if t.Scalar() == ir.Double {
		i = 1
	}
	if !t.IsVector() {
		i += 2
	}
	return b[i]
}

// def3 defines the commonest kind of form: a result and two operands of one size.
//
//go:noinline
func def3(name, encoding string) mach.Op { return def(name+" x,x,x", "rvm "+encoding) }

// def3i adds an immediate byte to that.
//
//go:noinline
func def3i(name, encoding string) mach.Op { return def(name+" x,x,x,i", "rvmi "+encoding) }

func defFloat(name, opcode string) byFloat {
	return byFloat{
		def3(name+"ps", "VE.0F.B "+opcode),
		def3(name+"pd", "VE.66.0F.E1.B "+opcode),
		def(name+"ss s,s,s4", "rvm VE.F3.0F "+opcode),
		def(name+"sd s,s,s8", "rvm VE.F2.0F.E1 "+opcode),
	}
}

// defFloatLogic serves scalars with the packed forms.
func defFloatLogic(name, opcode string) byFloat {
	ps, pd := def3(name+"ps", "VE.0F.B "+opcode), def3(name+"pd", "VE.66.0F.E1.B "+opcode)
	return byFloat{ps, pd, ps, pd}
}

// defFMA returns the 132 forms. The 213 and 231 forms follow each at once.
func defFMA(name, packed, scalar string) byFloat {
	orders := func(suffix, attributes, opcode string) mach.Op {
		first := def(name+"132"+suffix, "rvm VE.66.0F38"+attributes+" 9"+opcode)
		def(name+"213"+suffix, "rvm VE.66.0F38"+attributes+" A"+opcode)
		def(name+"231"+suffix, "rvm VE.66.0F38"+attributes+" B"+opcode)
		return first
	}
	return byFloat{
		orders("ps x,x,x", ".B", packed), orders("pd x,x,x", ".W1.B", packed),
		orders("ss s,s,s4", "", scalar), orders("sd s,s,s8", ".W1", scalar),
	}
}

// Moves.
var (
	vzeroupper   = def("vzeroupper", "- V.0F 77")
	vmovaps      = def("vmovaps x,x", "rm VE.0F 28")
	vmovups      = def("vmovups x,x", "rm VE.0F 10")
	vmovupsStore = def("vmovups x,x", "mr VE.0F 11")
	vmovss       = def("vmovss s,a4", "rm VE.F3.0F 10")
	vmovssStore  = def("vmovss a4,s", "mr VE.F3.0F 11")
	vmovsd       = def("vmovsd s,a8", "rm VE.F2.0F.E1 10")
	vmovsdStore  = def("vmovsd a8,s", "mr VE.F2.0F.E1 11")
	vmovd        = def("vmovd s,d", "rm VE.66.0F 6E")
	vmovq        = def("vmovq s,Q", "rm VE.66.0F.W1 6E")
	vmovdOut     = def("vmovd d,s", "mr VE.66.0F 7E")
	vmovqOut     = def("vmovq Q,s", "mr VE.66.0F.W1 7E")

	vmovdqu = bySize{
		def("vmovdqu8 x,x", "rm E.F2.0F 6F"), def("vmovdqu16 x,x", "rm E.F2.0F.W1 6F"),
		def("vmovdqu32 x,x", "rm E.F3.0F 6F"), def("vmovdqu64 x,x", "rm E.F3.0F.W1 6F"),
	}
	vmovdquStore = bySize{
		def("vmovdqu8 x,x", "mr E.F2.0F 7F"), def("vmovdqu16 x,x", "mr E.F2.0F.W1 7F"),
		def("vmovdqu32 x,x", "mr E.F3.0F 7F"), def("vmovdqu64 x,x", "mr E.F3.0F.W1 7F"),
	}
	vmaskmov      = bySize{2: def3("vmaskmovps", "V.66.0F38.M 2C"), 3: def3("vmaskmovpd", "V.66.0F38.M 2D")}
	vmaskmovStore = bySize{2: def("vpmaskmovd x,x,x", "mvr V.66.0F38.M 8E"), 3: def("vpmaskmovq x,x,x", "mvr V.66.0F38.W1.M 8E")}

	// By the size of an index, then of an element: 4 or 8 bytes.
	vgather = [2][2]mach.Op{
		{def("vgatherdps x,g4,x", "rmv V.66.0F38 92"), def("vgatherdpd x,G8,x", "rmv V.66.0F38.W1 92")},
		{def("vgatherqps h,g4,h", "rmv V.66.0F38 93"), def("vgatherqpd x,g8,x", "rmv V.66.0F38.W1 93")},
	}
	vgatherK = [2][2]mach.Op{
		{def("vgatherdps x,g4", "rm E.66.0F38 92"), def("vgatherdpd x,G8", "rm E.66.0F38.W1 92")},
		{def("vgatherqps h,g4", "rm E.66.0F38 93"), def("vgatherqpd x,g8", "rm E.66.0F38.W1 93")},
	}

	vbroadcast = bySize{
		def("vpbroadcastb x,s1", "rm VE.66.0F38 78"), def("vpbroadcastw x,s2", "rm VE.66.0F38 79"),
		def("vbroadcastss x,s4", "rm VE.66.0F38 18"), def("vpbroadcastq x,s8", "rm VE.66.0F38.E1 59"),
	}
	vbroadcastInt = bySize{
		def("vpbroadcastb x,d", "rm E.66.0F38.R 7A"), def("vpbroadcastw x,d", "rm E.66.0F38.R 7B"),
		def("vpbroadcastd x,d", "rm E.66.0F38.R 7C"), def("vpbroadcastq x,Q", "rm E.66.0F38.W1.R 7C"),
	}
	vbroadcast128 = def("vbroadcastf128|vbroadcastf32x4 x,a16", "rm VE.66.0F38 1A")
	vbroadcast256 = def("vbroadcastf64x4 x,a32", "rm E.66.0F38.W1 1B")

	vpinsr = bySize{
		def("vpinsrb s,s,d1,i", "rvmi VE.66.0F3A 20"), def("vpinsrw s,s,d2,i", "rvmi VE.66.0F C4"),
		def("vpinsrd s,s,d,i", "rvmi VE.66.0F3A 22"), def("vpinsrq s,s,Q,i", "rvmi VE.66.0F3A.W1 22"),
	}
	vpextr = bySize{
		def("vpextrb d1,s,i", "mri VE.66.0F3A 14"), def("vpextrw d2,s,i", "mri VE.66.0F3A 15"),
		def("vpextrd d,s,i", "mri VE.66.0F3A 16"), def("vpextrq Q,s,i", "mri VE.66.0F3A.W1 16"),
	}
	vinsertps   = def("vinsertps s,s,s4,i", "rvmi VE.66.0F3A 21")
	vinsert128  = def("vinsertf128|vinsertf32x4 x,x,s,i", "rvmi VE.66.0F3A 18")
	vinsert256  = def("vinsertf64x4 x,x,y,i", "rvmi E.66.0F3A.W1 1A")
	vextract128 = def("vextractf128|vextractf32x4 s,x,i", "mri VE.66.0F3A 19")
	vextract256 = def("vextractf64x4 y,x,i", "mri E.66.0F3A.W1 1B")
)

// Shuffles and blends.
var (
	vunpackLow = bySize{
		def3("vpunpcklbw", "VE.66.0F 60"), def3("vpunpcklwd", "VE.66.0F 61"),
		def3("vpunpckldq", "VE.66.0F.B 62"), def3("vpunpcklqdq", "VE.66.0F.E1.B 6C"),
	}
	vunpackHigh = bySize{
		def3("vpunpckhbw", "VE.66.0F 68"), def3("vpunpckhwd", "VE.66.0F 69"),
		def3("vpunpckhdq", "VE.66.0F.B 6A"), def3("vpunpckhqdq", "VE.66.0F.E1.B 6D"),
	}
	vpshufb    = def3("vpshufb", "VE.66.0F38 00")
	vpermilps  = def3("vpermilps", "VE.66.0F38.B 0C")
	vpcompress = bySize{2: def("vpcompressd x,x", "mr E.66.0F38.R 8B"), 3: def("vpcompressq x,x", "mr E.66.0F38.W1.R 8B")}
	vpshufd    = def("vpshufd x,x,i", "rmi VE.66.0F.B 70")
	vshufps    = def3i("vshufps", "VE.0F.B C6")
	vshufpd    = def3i("vshufpd", "VE.66.0F.E1.B C6")
	vpalignr   = def3i("vpalignr", "VE.66.0F3A 0F")
	vpsrldq    = def("vpsrldq x,x,i", "vmi VE.66.0F.R 73 /3")
	vpermpd    = def("vpermpd x,x,i", "rmi VE.66.0F3A.W1.B 01")
	vperm2f128 = def3i("vperm2f128", "V.66.0F3A 06")
	vshuff64x2 = def3i("vshuff64x2", "E.66.0F3A.W1.B 23")
	vpacksswb  = def3("vpacksswb", "VE.66.0F 63")
	vperm      = bySize{
		def3("vpermb", "E.66.0F38 8D"), def3("vpermw", "E.66.0F38.W1 8D"),
		def3("vpermd", "VE.66.0F38.B 36"), def3("vpermq", "E.66.0F38.W1.B 36"),
	}
	// Each vpermt2, which overwrites a table, is followed by the vpermi2 that overwrites the indices.
	vperm2 = bySize{defPerm2("b", "", "7D", "75"), defPerm2("w", ".W1", "7D", "75"), defPerm2("d", ".B", "7E", "76"), defPerm2("q", ".W1.B", "7E", "76")}

	vpblendd = def3i("vpblendd", "V.66.0F3A 02")
	vblendv  = bySize{
		def("vpblendvb x,x,x,x", "rvm4 V.66.0F3A 4C"), def("vpblendvb x,x,x,x", "rvm4 V.66.0F3A 4C"),
		def("vblendvps x,x,x,x", "rvm4 V.66.0F3A 4A"), def("vblendvpd x,x,x,x", "rvm4 V.66.0F3A 4B"),
	}
	vpblendm = bySize{
		def3("vpblendmb", "E.66.0F38 66"), def3("vpblendmw", "E.66.0F38.W1 66"),
		def3("vpblendmd", "E.66.0F38.B 64"), def3("vpblendmq", "E.66.0F38.W1.B 64"),
	}
)

func defPerm2(suffix, attributes, table, indices string) mach.Op {
	first := def3("vpermt2"+suffix, "E.66.0F38"+attributes+" "+table)
	def3("vpermi2"+suffix, "E.66.0F38"+attributes+" "+indices)
	return first
}

// Floats.
var (
	vadd = defFloat("vadd", "58")
	vmul = defFloat("vmul", "59")
	vsub = defFloat("vsub", "5C")
	vmin = defFloat("vmin", "5D")
	vdiv = defFloat("vdiv", "5E")
	vmax = defFloat("vmax", "5F")

	vand  = defFloatLogic("vand", "54")
	vandn = defFloatLogic("vandn", "55")
	vor   = defFloatLogic("vor", "56")
	vxor  = defFloatLogic("vxor", "57")

	// By whether the product is negated, then the addend.
	vfma = [2][2]byFloat{
		{defFMA("vfmadd", "8", "9"), defFMA("vfmsub", "A", "B")},
		{defFMA("vfnmadd", "C", "D"), defFMA("vfnmsub", "E", "F")},
	}

	vsqrt = byFloat{
		def("vsqrtps x,x", "rm VE.0F.B 51"), def("vsqrtpd x,x", "rm VE.66.0F.E1.B 51"),
		def("vsqrtss s,s,s4", "rvm VE.F3.0F 51"), def("vsqrtsd s,s,s8", "rvm VE.F2.0F.E1 51"),
	}
	vround = byFloat{
		def("vroundps|vrndscaleps x,x,i", "rmi VE.66.0F3A.B 08"), def("vroundpd|vrndscalepd x,x,i", "rmi VE.66.0F3A.E1.B 09"),
		def("vroundss|vrndscaless s,s,s4,i", "rvmi VE.66.0F3A 0A"), def("vroundsd|vrndscalesd s,s,s8,i", "rvmi VE.66.0F3A.E1 0B"),
	}
	vcmp = byFloat{
		def3i("vcmpps", "V.0F C2"), def3i("vcmppd", "V.66.0F C2"),
		def("vcmpss s,s,s4,i", "rvmi V.F3.0F C2"), def("vcmpsd s,s,s8,i", "rvmi V.F2.0F C2"),
	}
	vcmpK = byFloat{
		def("vcmpps k,x,x,i", "rvmi E.0F.B C2"), def("vcmppd k,x,x,i", "rvmi E.66.0F.W1.B C2"),
		def("vcmpss k,s,s4,i", "rvmi E.F3.0F C2"), def("vcmpsd k,s,s8,i", "rvmi E.F2.0F.W1 C2"),
	}
	vucomi = byFloat{2: def("vucomiss s,s4", "rm VE.0F 2E"), 3: def("vucomisd s,s8", "rm VE.66.0F.E1 2E")}
)

// Conversions. A byFloat goes by the float side.
var (
	vcvtph2ps = def("vcvtph2ps x,h", "rm VE.66.0F38 13")
	vcvtps2ph = def("vcvtps2ph h,x,i", "mri VE.66.0F3A 1D")
	// Between float and double, by the source.
	vcvtFloat = byFloat{
		def("vcvtps2pd x,h", "rm VE.0F.B 5A"), def("vcvtpd2ps h,x", "rm VE.66.0F.E1.B 5A"),
		def("vcvtss2sd s,s,s4", "rvm VE.F3.0F 5A"), def("vcvtsd2ss s,s,s8", "rvm VE.F2.0F.E1 5A"),
	}
	vcvtFromInt = byFloat{
		def("vcvtdq2ps x,x", "rm VE.0F.B 5B"), def("vcvtdq2pd x,h", "rm VE.F3.0F.B E6"),
		def("vcvtsi2ss s,s,r", "rvm VE.F3.0F 2A"), def("vcvtsi2sd s,s,r", "rvm VE.F2.0F 2A"),
	}
	vcvtFromUint = byFloat{
		def("vcvtudq2ps x,x", "rm E.F2.0F.B 7A"), def("vcvtudq2pd x,h", "rm E.F3.0F.B 7A"),
		def("vcvtusi2ss s,s,r", "rvm E.F3.0F 7B"), def("vcvtusi2sd s,s,r", "rvm E.F2.0F 7B"),
	}
	vcvtToInt = byFloat{
		def("vcvttps2dq x,x", "rm VE.F3.0F.B 5B"), def("vcvttpd2dq h,x", "rm VE.66.0F.E1.B E6"),
		def("vcvttss2si r,s4", "rm VE.F3.0F 2C"), def("vcvttsd2si r,s8", "rm VE.F2.0F 2C"),
	}
	vcvtToNearestInt = byFloat{def("vcvtps2dq x,x", "rm VE.66.0F.B 5B"), def("vcvtpd2dq h,x", "rm VE.F2.0F.E1.B E6")}

	vcvtFromInt64  = byFloat{def("vcvtqq2ps h,x", "rm E.0F.W1.B 5B"), def("vcvtqq2pd x,x", "rm E.F3.0F.W1.B E6")}
	vcvtFromUint64 = byFloat{def("vcvtuqq2ps h,x", "rm E.F2.0F.W1.B 7A"), def("vcvtuqq2pd x,x", "rm E.F3.0F.W1.B 7A")}
	vcvtToInt64    = byFloat{def("vcvttps2qq x,h", "rm E.66.0F.B 7A"), def("vcvttpd2qq x,x", "rm E.66.0F.W1.B 7A")}

	// By the narrow element, then the wide one.
	vpmovsx = defResize("vpmovsx", "rm VE.66.0F38 2", false)
	vpmovzx = defResize("vpmovzx", "rm VE.66.0F38 3", false)
	vpmov   = defResize("vpmov", "mr E.F3.0F38 3", true)
)

const sizeLetters = "bwdq"

func defResize(name, encoding string, narrows bool) (ops [3]bySize) {
	opcode := '0'
	for narrow := range 3 {
		for wide := narrow + 1; wide < 4; wide++ {
			n, w, part := sizeLetters[narrow:][:1], sizeLetters[wide:][:1], "xhqo"[wide-narrow:][:1]
			syntax := name + n + w + " x," + part
			if narrows {
				syntax = name + w + n + " " + part + ",x"
			}
			ops[narrow][wide] = def(syntax, encoding+string(opcode))
			opcode++
		}
	}
	return ops
}

// Integers. Forms that have only an EVEX encoding are missing from AVX2.
var (
	vpadd  = bySize{def3("vpaddb", "VE.66.0F FC"), def3("vpaddw", "VE.66.0F FD"), def3("vpaddd", "VE.66.0F.B FE"), def3("vpaddq", "VE.66.0F.E1.B D4")}
	vpsub  = bySize{def3("vpsubb", "VE.66.0F F8"), def3("vpsubw", "VE.66.0F F9"), def3("vpsubd", "VE.66.0F.B FA"), def3("vpsubq", "VE.66.0F.E1.B FB")}
	vpmull = bySize{0, def3("vpmullw", "VE.66.0F D5"), def3("vpmulld", "VE.66.0F38.B 40"), def3("vpmullq", "E.66.0F38.W1.B 40")}
	vpmins = bySize{def3("vpminsb", "VE.66.0F38 38"), def3("vpminsw", "VE.66.0F EA"), def3("vpminsd", "VE.66.0F38.B 39"), def3("vpminsq", "E.66.0F38.W1.B 39")}
	vpmaxs = bySize{def3("vpmaxsb", "VE.66.0F38 3C"), def3("vpmaxsw", "VE.66.0F EE"), def3("vpmaxsd", "VE.66.0F38.B 3D"), def3("vpmaxsq", "E.66.0F38.W1.B 3D")}
	vpminu = bySize{def3("vpminub", "VE.66.0F DA"), def3("vpminuw", "VE.66.0F38 3A"), def3("vpminud", "VE.66.0F38.B 3B"), def3("vpminuq", "E.66.0F38.W1.B 3B")}
	vpmaxu = bySize{def3("vpmaxub", "VE.66.0F DE"), def3("vpmaxuw", "VE.66.0F38 3E"), def3("vpmaxud", "VE.66.0F38.B 3F"), def3("vpmaxuq", "E.66.0F38.W1.B 3F")}

	vpmulh     = bySize{1: def3("vpmulhw", "VE.66.0F E5")}
	vpmulhu    = bySize{1: def3("vpmulhuw", "VE.66.0F E4")}
	vpmuldq    = def3("vpmuldq", "VE.66.0F38.E1.B 28")
	vpmuludq   = def3("vpmuludq", "VE.66.0F.E1.B F4")
	vpmaddubsw = def3("vpmaddubsw", "VE.66.0F38 04")
	vpsadbw    = def3("vpsadbw", "VE.66.0F F6")
	vpmaddwd   = def3("vpmaddwd", "VE.66.0F F5")
	// AVX-VNNI and AVX512-VNNI are separate features, so these are separate forms.
	vpdpbusd  = def3("vpdpbusd", "V.66.0F38 50")
	vpdpwssd  = def3("vpdpwssd", "V.66.0F38 52")
	vpdpbusdE = def3("vpdpbusd", "E.66.0F38.B 50")
	vpdpwssdE = def3("vpdpwssd", "E.66.0F38.B 52")

	vpand      = defLogic("vpand", "DB")
	vpandn     = defLogic("vpandn", "DF")
	vpor       = defLogic("vpor", "EB")
	vpxor      = defLogic("vpxor", "EF")
	vpternlogd = def3i("vpternlogd", "E.66.0F3A.B 25")

	vpabs = bySize{
		def("vpabsb x,x", "rm VE.66.0F38 1C"), def("vpabsw x,x", "rm VE.66.0F38 1D"),
		def("vpabsd x,x", "rm VE.66.0F38.B 1E"), def("vpabsq x,x", "rm E.66.0F38.W1.B 1F"),
	}
	vpopcnt = bySize{
		def("vpopcntb x,x", "rm E.66.0F38 54"), def("vpopcntw x,x", "rm E.66.0F38.W1 54"),
		def("vpopcntd x,x", "rm E.66.0F38.B 55"), def("vpopcntq x,x", "rm E.66.0F38.W1.B 55"),
	}
	vplzcnt = bySize{2: def("vplzcntd x,x", "rm E.66.0F38.B 44"), 3: def("vplzcntq x,x", "rm E.66.0F38.W1.B 44")}

	vpsll  = bySize{0, def("vpsllw x,x,i", "vmi VE.66.0F.R 71 /6"), def("vpslld x,x,i", "vmi VE.66.0F.R 72 /6"), def("vpsllq x,x,i", "vmi VE.66.0F.E1.R 73 /6")}
	vpsrl  = bySize{0, def("vpsrlw x,x,i", "vmi VE.66.0F.R 71 /2"), def("vpsrld x,x,i", "vmi VE.66.0F.R 72 /2"), def("vpsrlq x,x,i", "vmi VE.66.0F.E1.R 73 /2")}
	vpsra  = bySize{0, def("vpsraw x,x,i", "vmi VE.66.0F.R 71 /4"), def("vpsrad x,x,i", "vmi VE.66.0F.R 72 /4"), def("vpsraq x,x,i", "vmi E.66.0F.W1.R 72 /4")}
	vpsllv = bySize{0, def3("vpsllvw", "E.66.0F38.W1 12"), def3("vpsllvd", "VE.66.0F38.B 47"), def3("vpsllvq", "VE.66.0F38.W1.B 47")}
	vpsrlv = bySize{0, def3("vpsrlvw", "E.66.0F38.W1 10"), def3("vpsrlvd", "VE.66.0F38.B 45"), def3("vpsrlvq", "VE.66.0F38.W1.B 45")}
	vpsrav = bySize{0, def3("vpsravw", "E.66.0F38.W1 11"), def3("vpsravd", "VE.66.0F38.B 46"), def3("vpsravq", "E.66.0F38.W1.B 46")}
	vprolv = bySize{2: def3("vprolvd", "E.66.0F38.B 15"), 3: def3("vprolvq", "E.66.0F38.W1.B 15")}
	vprorv = bySize{2: def3("vprorvd", "E.66.0F38.B 14"), 3: def3("vprorvq", "E.66.0F38.W1.B 14")}

	vpcmpeq = bySize{def3("vpcmpeqb", "V.66.0F 74"), def3("vpcmpeqw", "V.66.0F 75"), def3("vpcmpeqd", "V.66.0F 76"), def3("vpcmpeqq", "V.66.0F38 29")}
	vpcmpgt = bySize{def3("vpcmpgtb", "V.66.0F 64"), def3("vpcmpgtw", "V.66.0F 65"), def3("vpcmpgtd", "V.66.0F 66"), def3("vpcmpgtq", "V.66.0F38 37")}
)

func defLogic(name, opcode string) bySize {
	d := def3(name+"|"+name+"d", "VE.66.0F.B "+opcode)
	return bySize{d, d, d, def3(name+"|"+name+"q", "VE.66.0F.E1.B "+opcode)}
}

// Masks. A bySize of k instructions goes by the bytes in a mask.
var (
	vpcmp   = defToMask("vpcmp", ",i", "rvmi E.66.0F3A", "3F", "1F")
	vpcmpu  = defToMask("vpcmpu", ",i", "rvmi E.66.0F3A", "3E", "1E")
	vptestm = defToMask("vptestm", "", "rvm E.66.0F38", "26", "27")
	vpmovm2 = bySize{
		def("vpmovm2b x,k", "rm E.F3.0F38.R 28"), def("vpmovm2w x,k", "rm E.F3.0F38.W1.R 28"),
		def("vpmovm2d x,k", "rm E.F3.0F38.R 38"), def("vpmovm2q x,k", "rm E.F3.0F38.W1.R 38"),
	}
	vpmovmskb = def("vpmovmskb d,x", "rm V.66.0F.R D7")
	vmovmsk   = bySize{0: vpmovmskb, 2: def("vmovmskps d,x", "rm V.0F.R 50"), 3: def("vmovmskpd d,x", "rm V.66.0F.R 50")}

	kmov      = def("kmovq k,k", "rm V.0F.W1 90")
	kmovStore = def("kmovq a8,k", "mr V.0F.W1 91")
	kmovIn    = def("kmovq k,Q", "rm V.F2.0F.W1.R 92")
	kmovOut   = def("kmovq Q,k", "rm V.F2.0F.W1.R 93")
	kand      = def("kandq k,k,k", "rvm V.0F.W1.L1.R 41")
	kandn     = def("kandnq k,k,k", "rvm V.0F.W1.L1.R 42")
	kor       = def("korq k,k,k", "rvm V.0F.W1.L1.R 45")
	kxnor     = def("kxnorq k,k,k", "rvm V.0F.W1.L1.R 46")
	kxor      = def("kxorq k,k,k", "rvm V.0F.W1.L1.R 47")
	knot      = def("knotq k,k", "rm V.0F.W1.R 44")
	kshiftr   = def("kshiftrq k,k,i", "rmi V.66.0F3A.W1.R 31")
	kortest   = bySize{
		def("kortestb k,k", "rm V.66.0F.R 98"), def("kortestw k,k", "rm V.0F.R 98"),
		def("kortestd k,k", "rm V.66.0F.W1.R 98"), def("kortestq k,k", "rm V.0F.W1.R 98"),
	}
	kunpck = bySize{def("kunpckbw k,k,k", "rvm V.66.0F.L1.R 4B"), def("kunpckwd k,k,k", "rvm V.0F.L1.R 4B"), def("kunpckdq k,k,k", "rvm V.0F.W1.L1.R 4B")}
)

func defToMask(name, imm, encoding, narrow, wide string) (ops bySize) {
	for i, rest := range [4]string{" " + narrow, ".W1 " + narrow, ".B " + wide, ".W1.B " + wide} {
		ops[i] = def(name+sizeLetters[i:i+1]+" k,x,x"+imm, encoding+rest)
	}
	return ops
}
