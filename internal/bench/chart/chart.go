// Package chart draws a benchmark report: speed by size, and a roofline.
package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/quern/quern/bench"
)

const (
	width, height = 32 * vg.Centimeter, 14 * vg.Centimeter
	legendWidth   = 5.5 * vg.Centimeter
	captionHeight = 1.5 * vg.Centimeter
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.RGBA{
	{213, 94, 0, 255}, {0, 114, 178, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}, {150, 150, 150, 255},
}

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// CheckPath reports whether [Save] can write a file of that name, so that a
// mistake shows before a long run.
func CheckPath(path string) error {
	if kind := format(path); kind != "svg" && kind != "png" {
		return fmt.Errorf("%s: want a name that ends in .svg or .png", path)
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

func format(path string) string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")) }

// Save draws the report into an SVG or PNG file, as its name says.
func Save(path string, report *bench.Report) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	all := splitSeries(report.Results)
	if len(all) == 0 {
		return errors.New("no result has a speed to plot")
	}
	bySize := newPanel("Speed by size", "operations per call")
	roofline := newPanel("Roofline", "operations per byte of operands")
	legend := plot.NewLegend()
	legend.TextStyle.Font, legend.Top, legend.Left, legend.Padding = sans, true, true, 3
	for _, s := range slices.Backward(all) { // the subjects end up on top
		s.addTo(bySize, s.isCurve(), func(r bench.Result) float64 { return r.Ops })
		s.addTo(roofline, false, func(r bench.Result) float64 { return r.Ops / r.Bytes })
	}
	for _, s := range all {
		legend.Add(s.label, &plotter.Scatter{GlyphStyle: s.glyph})
	}
	addRoofs(roofline, report)
	bySize.X.Min, bySize.X.Max = bySize.X.Min/1.5, bySize.X.Max*1.5
	bySize.Y.Min, bySize.Y.Max = 0, bySize.Y.Max*1.05
	bySize.Y.Tick.Marker = plot.TickerFunc(linearTicks)

	canvas, err := draw.NewFormattedCanvas(width, height, format(path))
	if err != nil {
		return err
	}
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	page = draw.Crop(page, 8, -8, 8, -8)
	panels := draw.Crop(page, 0, -legendWidth, captionHeight, 0)
	tiles := draw.Tiles{Rows: 1, Cols: 2, PadX: vg.Centimeter}
	bySize.Draw(tiles.At(panels, 0, 0))
	roofline.Draw(tiles.At(panels, 1, 0))
	legend.Draw(draw.Crop(page, panels.Size().X, 0, 0, -vg.Centimeter))
	style := legend.TextStyle
	style.Font.Size = 8
	page.FillText(style, page.Min, caption(report))

	var image bytes.Buffer
	if _, err := canvas.WriteTo(&image); err != nil {
		return err
	}
	return os.WriteFile(path, image.Bytes(), 0o666)
}

func caption(report *bench.Report) string {
	lines := []string{fmt.Sprintf("%s; %s caches", report.Machine, report.Caches())}
	for versions := range slices.Chunk(report.Versions(), 4) {
		lines = append(lines, strings.Join(versions, "; "))
	}
	return strings.Join(lines, "\n")
}

func newPanel(title, x string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, "GFLOP/s"
	p.Title.TextStyle.Font = font.From(sans, 13)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans, sans
	}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{230}, color.Gray{230}
	p.Add(grid)
	return p
}

// A series is one contender's results at one thread count, by rising size.
type series struct {
	label   string
	glyph   draw.GlyphStyle
	results []bench.Result
}

func splitSeries(results []bench.Result) []*series {
	results = slices.DeleteFunc(slices.Clone(results), func(r bench.Result) bool { return r.GigaOps() <= 0 || r.Bytes <= 0 })
	roles := []bench.Role{bench.Subject, bench.Peer, bench.Reference, bench.Baseline}
	slices.SortStableFunc(results, func(a, b bench.Result) int {
		return cmp.Or(slices.Index(roles, a.Role)-slices.Index(roles, b.Role), cmp.Compare(a.Ops, b.Ops))
	})
	var all []*series
	for _, r := range results {
		label := fmt.Sprintf("%s, %s", r.Contender, threadsLabel(r.Threads))
		i := slices.IndexFunc(all, func(s *series) bool { return s.label == label })
		if i < 0 {
			i = len(all)
			all = append(all, &series{label: label, glyph: draw.GlyphStyle{Color: palette[i%len(palette)], Shape: plotutil.Shape(i + 5), Radius: 3}})
		}
		all[i].results = append(all[i].results, r)
	}
	return all
}

func threadsLabel(n int) string {
	if n == 1 {
		return "1 thread"
	}
	return fmt.Sprintf("%d threads", n)
}

// isCurve reports whether the series is one problem growing in all its
// dimensions. A line through unrelated problems would suggest a trend.
func (s *series) isCurve() bool {
	for i, r := range s.results[1:] {
		if before := s.results[i]; r.Name != before.Name || r.Ops/r.Bytes < before.Ops/before.Bytes {
			return false
		}
	}
	return true
}

func (s *series) addTo(p *plot.Plot, joined bool, x func(bench.Result) float64) {
	var points plotter.XYs
	for _, r := range s.results {
		points = append(points, plotter.XY{X: x(r), Y: r.GigaOps()})
	}
	if joined {
		p.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: s.glyph.Color, Width: 1}})
	}
	p.Add(&plotter.Scatter{XYs: points, GlyphStyle: s.glyph})
}

// addRoofs draws the limits that the results were held against: each slopes up
// with a level's bandwidth until it meets the peak.
func addRoofs(p *plot.Plot, report *bench.Report) {
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	limits := map[bench.Limit]int{}
	var order []bench.Limit
	for _, r := range report.Results {
		if _, of := r.Share(); of != "" && limits[r.Limit] == 0 {
			limits[r.Limit], order = r.Threads, append(order, r.Limit)
			ridge := r.Limit.Peak / r.Limit.Bandwidth
			p.X.Min, p.X.Max = min(p.X.Min, ridge/2), max(p.X.Max, ridge*2)
		}
	}
	left, right := p.X.Min/2, p.X.Max*2
	style := p.X.Tick.Label
	style.Font.Size, style.Color, style.YAlign = 8, color.Gray{90}, draw.YBottom
	labels := plotter.Labels{Offset: vg.Point{Y: 5}}
	label := func(text string, at plotter.XY, align draw.XAlignment) {
		if !slices.Contains(labels.XYs, at) {
			style.XAlign = align
			labels.XYs, labels.Labels, labels.TextStyle = append(labels.XYs, at), append(labels.Labels, text), append(labels.TextStyle, style)
		}
	}
	for _, limit := range order {
		peak, slope := limit.Peak/1e9, limit.Bandwidth/1e9
		line := plotter.XYs{{X: left, Y: left * slope}, {X: peak / slope, Y: peak}, {X: right, Y: peak}}
		p.Add(&plotter.Line{XYs: line, LineStyle: draw.LineStyle{Color: color.Gray{130}, Width: 0.7}})
		label(fmt.Sprintf("peak, %s: %.0f", threadsLabel(limits[limit]), peak), line[2], draw.XRight)
		label(limit.Level, plotter.XY{X: left * 1.4, Y: left * 1.4 * slope}, draw.XCenter)
	}
	if len(order) > 0 {
		p.Add(&labels)
	}
	p.X.Min, p.X.Max = left, right
	p.Y.Min, p.Y.Max = math.Pow(10, math.Floor(math.Log10(p.Y.Min))), p.Y.Max*1.8
}
