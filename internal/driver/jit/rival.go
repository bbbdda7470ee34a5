package jit

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/exec"
)

// The planner guesses at counts and at how branches go, and on some calls its code is slower
// than the source's own loops. Both give the same bits. So sizes that keep coming run a
// few calls in each, ever more seldom, and stay with the faster.

const (
	// Shorter calls cannot be timed well, and are spared the look-ups.
	shortestRaced = 500 * time.Nanosecond
	// longestTrial is the most that a call in plain loops may be expected to add.
	longestTrial = 750 * time.Microsecond
	// Calls of any length are raced if the planner expects to gain less than doubtfulGain.
	doubtfulGain = 3
	// Other code is taken to be at least leastGain times as fast, and to use threads from shortestThreaded on.
	leastGain        = 4
	shortestThreaded = 4 * time.Microsecond

	// firstRace is how long sizes run before their first race. Later ones come after
	// raceSpacing times as long each, up to longestWait, times how far the loser was behind.
	firstRace   = 2 * time.Millisecond
	raceSpacing = 3
	longestWait = 10 * time.Second

	// laps is how many calls in a row each code gets, so that its branches are predicted.
	laps = 8
	// Code that takes hopeless times as long gets no second lap.
	hopeless   = 6
	maxSizings = 8
)

// A sizing is one set of sizes, by their hash.
type sizing struct {
	key      uint64
	ran, due time.Duration
}

// A race is the times of the code that a sizing has, and then of the other.
type race struct {
	sizing             *sizing
	holder, challenger []time.Duration
	// strays counts the calls with other sizes meanwhile.
	strays int
}

// rivalry is a kernel's choice between its planned code and its plain loops.
type rivalry struct {
	// mask is one less than the number of calls of which one is timed.
	mask atomic.Uint32
	// plainFor lists the keys for which plain loops have won; it is nil if there are none.
	plainFor atomic.Pointer[[]uint64]
	// swapped is the key whose calls go to the challenger now, or 0.
	swapped atomic.Uint64
	// long says that calls are long enough to race.
	long  atomic.Bool
	plain atomic.Pointer[exec.Code]
	// gain is by what factor the planner expects plain loops to be slower.
	gain float64
	// threads says that the planned code may use several.
	threads bool
	// vectors says that it has vectors. If not, it branches as Go does, and the plain loops select.
	vectors bool

	mu      sync.Mutex // guards the rest
	sizings [maxSizings]sizing
	race    race
}

// exactSizes returns a hash of a call's sizes, which is not 0.
func (s *shapes) exactSizes(args exec.Block) (key uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, offset := range s.wide {
		key = (key + args.Word(offset)) * odd
	}
	for _, size := range s.narrow {
		key = (key + args.Uint(size.offset, size.bytes)) * odd
	}
	return key | 1
}

func (r *rivalry) prefersPlain(key uint64) bool {
	keys := r.plainFor.Load()
	return keys != nil && slices.Contains(*keys, key)
}

// referee makes a call with the code whose turn it is.
func (k *Kernel) referee(args exec.Block, callback func(int), timed bool) {
	r, key := k.rivalry, k.shapes.exactSizes(args)
	challenges := r.swapped.Load() == key
	var start time.Duration
	if timed = timed || challenges; timed {
		start = exec.Clock()
	}
	if r.prefersPlain(key) != challenges {
		r.plain.Load().Call(args, callback)
	} else {
		k.call(args, callback, nil)
	}
	if !timed {
		return
	}
	took := exec.Clock() - start
	if !r.mu.TryLock() {
		return
	}
	if needsPlain := r.record(key, challenges, took); !needsPlain || !compileBudget.take() {
		r.mu.Unlock()
		return
	}
	go func() {
		defer r.mu.Unlock()
		compileBudget.spend(k.compilePlain)
	}()
}

func (k *Kernel) compilePlain() {
	options := k.options
	options.NoLoops, options.KeepSelects = true, !k.rivalry.vectors
	var code *exec.Code
	f, err := k.remake()
	if err == nil {
		code, err = k.generate(k.name+"[plain]", f, options)
	}
	if err != nil {
		code = k.general
	}
	k.rivalry.plain.Store(code)
}

// record counts a timed call. It reports whether a race is due that only lacks the plain loops.
func (r *rivalry) record(key uint64, challenged bool, took time.Duration) (needsPlain bool) {
	if racing := r.race.sizing; racing != nil && racing.key == key {
		r.lap(challenged, took)
		return false
	} else if racing != nil {
		if r.race.strays++; r.race.strays > 64*laps {
			r.endRace(1)
		}
		return false
	}
	ran := resample(&r.mask, took)
	if long := took >= shortestRaced; long != r.long.Load() {
		r.long.Store(long)
	}
	if took < shortestRaced || !r.mayTry(took) && !r.prefersPlain(key) {
		return false
	}
	s := &r.sizings[key>>32%maxSizings]
	if s.key != key {
		// Sizes that have run for long give way only to others that keep coming.
		if s.ran = s.ran*7/8 - ran; s.ran > 0 {
			return false
		}
		r.prefer(s.key, false)
		*s = sizing{key: key, due: firstRace}
	}
	if s.ran += ran; s.ran < s.due || r.plain.Load() == nil {
		return s.ran >= s.due
	}
	r.race = race{sizing: s, holder: r.race.holder[:0], challenger: r.race.challenger[:0]}
	r.mask.Store(0)
	return false
}

// lap records a call of the race, and ends that once the outcome is clear.
func (r *rivalry) lap(challenged bool, took time.Duration) {
	c := &r.race
	if !challenged {
		if c.holder = append(c.holder, took); len(c.holder) == laps {
			r.swapped.Store(c.sizing.key)
		}
		return
	}
	if len(c.holder) < laps {
		return // it started in the race before
	}
	c.challenger = append(c.challenger, took)
	slices.Sort(c.holder)
	slices.Sort(c.challenger)
	behind := float64(c.challenger[0]) / float64(max(c.holder[laps/2], 1))
	switch isPlain := r.prefersPlain(c.sizing.key); {
	case behind > hopeless, time.Duration(len(c.challenger))*(c.challenger[0]-c.holder[laps/2]) > longestTrial:
	case len(c.challenger) < laps:
		return
	case isPlain && c.challenger[laps/2] <= c.holder[laps/2]:
		r.prefer(c.sizing.key, false)
	case !isPlain && c.challenger[laps/2] < c.holder[0]*19/20:
		// Calls may differ in their data, so plain loops must mostly beat the best of the others.
		r.prefer(c.sizing.key, true)
	}
	r.endRace(behind)
}

func (r *rivalry) endRace(behind float64) {
	s := r.race.sizing
	s.due = s.ran + time.Duration(float64(min(s.due*raceSpacing, longestWait))*min(max(behind, 1), 100))
	r.race.sizing = nil
	r.swapped.Store(0)
}

func (r *rivalry) prefer(key uint64, plain bool) {
	if r.prefersPlain(key) == plain {
		return
	}
	var keys []uint64
	if old := r.plainFor.Load(); old != nil {
		keys = slices.DeleteFunc(slices.Clone(*old), func(other uint64) bool { return other == key })
	}
	if plain {
		keys = append(keys, key)
	}
	if r.plainFor.Store(&keys); len(keys) == 0 {
		r.plainFor.Store(nil)
	}
}

// newRivalry returns nil for a kernel without sizes, or whose plain loops could give other bits.
func newRivalry(s *shapes, remarks []loop.Remark) *rivalry {
	if s == nil || slices.ContainsFunc(remarks, func(r loop.Remark) bool { return r.Regroups }) {
		return nil
	}
	r := &rivalry{vectors: slices.ContainsFunc(remarks, func(r loop.Remark) bool { return r.Vectorized })}
	r.expectGain(remarks)
	return r
}

// expectGain takes in what the planner says of some code. A shape's may gain far more than the general code.
func (r *rivalry) expectGain(remarks []loop.Remark) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, remark := range remarks {
		r.gain, r.threads = max(r.gain, remark.Gain), r.threads || remark.Threads
	}
}

// mayTry reports whether plain loops would be done soon with a call that takes the planned code that long.
func (r *rivalry) mayTry(took time.Duration) bool {
	threads := 1.0
	if r.threads && took > shortestThreaded {
		threads = float64(exec.Threads())
	}
	return r.gain*threads < doubtfulGain || float64(took)*(max(r.gain, leastGain)*threads-1) <= float64(longestTrial)
}
