package convolutions

// A layer is a square, padded convolution over a batch of images.
type layer struct {
	batch, side, inputs, outputs, taps, stride, pad int
}

func (l *layer) outputSide() int { return (l.side+2*l.pad-l.taps)/l.stride + 1 }

// source returns the pixel under a tap, and whether it is in the image.
func (l *layer) source(y, x, ky, kx int) (iy, ix int, inside bool) {
	iy, ix = y*l.stride+ky-l.pad, x*l.stride+kx-l.pad
	return iy, ix, iy >= 0 && iy < l.side && ix >= 0 && ix < l.side
}

// The channels of these images are last, and their weights are HWIO.

//quern:kernel ForwardNHWC
func (l *layer) forwardNHWC(in, w, out []float32) {
	side := l.outputSide()
	for n := range l.batch {
		for y := range side {
			for x := range side {
				for o := range l.outputs {
					var sum float32
					for ky := range l.taps {
						for kx := range l.taps {
							if iy, ix, inside := l.source(y, x, ky, kx); inside {
								for i := range l.inputs {
									sum += in[((n*l.side+iy)*l.side+ix)*l.inputs+i] * w[((ky*l.taps+kx)*l.inputs+i)*l.outputs+o]
								}
							}
						}
					}
					out[((n*side+y)*side+x)*l.outputs+o] = sum
				}
			}
		}
	}
}

//quern:kernel InputGradientNHWC
func (l *layer) inputGradientNHWC(in, w, out []float32) {
	clear(in)
	side := l.outputSide()
	for n := range l.batch {
		for y := range side {
			for x := range side {
				for o := range l.outputs {
					g := out[((n*side+y)*side+x)*l.outputs+o]
					for ky := range l.taps {
						for kx := range l.taps {
							if iy, ix, inside := l.source(y, x, ky, kx); inside {
								for i := range l.inputs {
									in[((n*l.side+iy)*l.side+ix)*l.inputs+i] += g * w[((ky*l.taps+kx)*l.inputs+i)*l.outputs+o]
								}
							}
						}
					}
				}
			}
		}
	}
}

//quern:kernel WeightGradientNHWC
func (l *layer) weightGradientNHWC(in, w, out []float32) {
	clear(w)
	side := l.outputSide()
	for n := range l.batch {
		for y := range side {
			for x := range side {
				for ky := range l.taps {
					for kx := range l.taps {
						iy, ix, inside := l.source(y, x, ky, kx)
						if !inside {
							continue
						}
						for i := range l.inputs {
							for o := range l.outputs {
								w[((ky*l.taps+kx)*l.inputs+i)*l.outputs+o] += in[((n*l.side+iy)*l.side+ix)*l.inputs+i] * out[((n*side+y)*side+x)*l.outputs+o]
							}
						}
					}
				}
			}
		}
	}
}

// The channels of these images come first, and their weights are OIHW.

//quern:kernel ForwardNCHW
func (l *layer) forwardNCHW(in, w, out []float32) {
	side := l.outputSide()
	for n := range l.batch {
		for o := range l.outputs {
			for y := range side {
				for x := range side {
					var sum float32
					for i := range l.inputs {
						for ky := range l.taps {
							for kx := range l.taps {
								if iy, ix, inside := l.source(y, x, ky, kx); inside {
									sum += in[((n*l.inputs+i)*l.side+iy)*l.side+ix] * w[((o*l.inputs+i)*l.taps+ky)*l.taps+kx]
								}
							}
						}
					}
					out[((n*l.outputs+o)*side+y)*side+x] = sum
				}
			}
		}
	}
}

//quern:kernel InputGradientNCHW
func (l *layer) inputGradientNCHW(in, w, out []float32) {
	clear(in)
	side := l.outputSide()
	for n := range l.batch {
		for o := range l.outputs {
			for y := range side {
				for x := range side {
					g := out[((n*l.outputs+o)*side+y)*side+x]
					for i := range l.inputs {
						for ky := range l.taps {
							for kx := range l.taps {
								if iy, ix, inside := l.source(y, x, ky, kx); inside {
									in[((n*l.inputs+i)*l.side+iy)*l.side+ix] += g * w[((o*l.inputs+i)*l.taps+ky)*l.taps+kx]
								}
							}
						}
					}
				}
			}
		}
	}
}

//quern:kernel WeightGradientNCHW
func (l *layer) weightGradientNCHW(in, w, out []float32) {
	side := l.outputSide()
	for o := range l.outputs {
		for i := range l.inputs {
			for ky := range l.taps {
				for kx := range l.taps {
					var sum float32
					for n := range l.batch {
						for y := range side {
							for x := range side {
								if iy, ix, inside := l.source(y, x, ky, kx); inside {
									sum += in[((n*l.inputs+i)*l.side+iy)*l.side+ix] * out[((n*l.outputs+o)*side+y)*side+x]
								}
							}
						}
					}
					w[((o*l.inputs+i)*l.taps+ky)*l.taps+kx] = sum
				}
			}
		}
	}
}
