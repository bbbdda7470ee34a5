package projects

import "image"

// A tap is the share that one pixel of a row has in a pixel of the result.
type tap struct {
	pixel  int
	weight float64
}

func toByte(x float64) uint8 { return uint8(min(max(int64(x+0.5), 0), 255)) }

// resize resamples each row, weighting colours by their alpha.
//
//quern:kernel Resize serial nofuse
func resize(dst, src *image.NRGBA, taps [][]tap) {
	for y := range src.Rect.Dy() {
		from, to := src.Pix[y*src.Stride:], dst.Pix[y*dst.Stride:]
		for x, list := range taps {
			var r, g, b, a float64
			for _, t := range list {
				p := from[4*t.pixel : 4*t.pixel+4]
				cover := float64(p[3]) * t.weight
				r += float64(p[0]) * cover
				g += float64(p[1]) * cover
				b += float64(p[2]) * cover
				a += cover
			}
			if a != 0 {
				p, inverse := to[4*x:4*x+4], 1/a
				p[0], p[1], p[2], p[3] = toByte(r*inverse), toByte(g*inverse), toByte(b*inverse), toByte(a)
			}
		}
	}
}

// resizeFixed resamples each row of premultiplied colours with weights in 256ths.
// Pixel x has len(weights)/len(first) of them, for the pixels from first[x] on.
//
//quern:kernel ResizeFixed serial
func resizeFixed(dst, src *image.RGBA, first []int, weights []int16) {
	span, last := len(weights)/len(first), src.Rect.Dx()-1
	for y := range src.Rect.Dy() {
		from := src.Pix[y*src.Stride:]
		for x, start := range first {
			var sums [4]int32
			for i, weight := range weights[x*span:][:span] {
				at := 4 * min(max(start+i, 0), last)
				sums[0] += int32(weight) * int32(from[at])
				sums[1] += int32(weight) * int32(from[at+1])
				sums[2] += int32(weight) * int32(from[at+2])
				sums[3] += int32(weight) * int32(from[at+3])
			}
			for channel, sum := range sums {
				dst.Pix[y*dst.Stride+4*x+channel] = uint8(min(max(sum>>8, 0), 255))
			}
		}
	}
}

// grey replaces the colours of an image by their brightness.
//
//quern:kernel Grey serial
func grey(dst, src *image.NRGBA) {
	for i := 0; i < len(src.Pix); i += 4 {
		p, q := src.Pix[i:i+4:i+4], dst.Pix[i:i+4:i+4]
		y := uint8((77*uint32(p[0]) + 150*uint32(p[1]) + 29*uint32(p[2])) >> 8)
		q[0], q[1], q[2], q[3] = y, y, y, p[3]
	}
}
