package fuzz

import (
	"fmt"
	"strings"
)

// A loop takes its counter through [from, to), which lies in [0, extent].
type loop struct {
	counter  string
	from, to index
	extent   index
	step     int // negative to go down from to-1
	style    int // one of several spellings
	// header, if set, is the text of a loop whose bounds are data within [from, to).
	header string
	// narrow, if set, is the 32-bit type in which it counts.
	narrow string
	// stride, if set, is a step that is known only at run time. It is at least 1.
	stride string
	// copies, if set, unrolls the loop by hand. The variable lane tells them apart.
	copies int
	// writtenOut replaces a loop with constant bounds by its iterations.
	writtenOut bool
}

// around returns the loop's text.
func (l *loop) around(body string) string {
	i := l.counter
	body = fmt.Sprintf("_ = %s\n%s", i, body)
	var text strings.Builder
	switch {
	case l.writtenOut:
		for value := range l.to.value(nil) {
			fmt.Fprintf(&text, "{\n%s := %d\n%s}\n", i, value, body)
		}
		return strings.TrimSpace(text.String())
	case l.copies > 0:
		for lane := range l.copies {
			fmt.Fprintf(&text, "{\n%s, lane := %[1]s+%d, %[2]d\n_ = lane\n%s}\n", i, lane, body)
		}
		test := []string{"%s+%d <= %s", "%s <= %[3]s-%[2]d", "%s+%d-1 < %s"}[l.style%3]
		return fmt.Sprintf("{\n%s := %s\nfor ; %s; %[1]s += %[4]d {\n%s}\nfor ; %[1]s < %[6]s; %[1]s++ {\n%[7]s}\n}",
			i, l.from, fmt.Sprintf(test, i, l.copies, l.to), l.copies, &text, l.to, body)
	case l.narrow != "" && l.step > 0:
		return fmt.Sprintf("for count := %s(%s); count < %[1]s(max(%[3]s, 0)); count += %d {\n%s := int(count)\n%s}", l.narrow, l.from, l.to, l.step, i, body)
	}
	return fmt.Sprintf("%s {\n%s}", l.head(), body)
}

func (l *loop) head() string {
	i := l.counter
	switch {
	case l.header != "":
		return l.header
	case l.stride != "":
		return fmt.Sprintf("for %s := %s; %[1]s < %[3]s; %[1]s += %[4]s", i, l.from, l.to, l.stride)
	case l.step < 0:
		return fmt.Sprintf("for %s := %s - 1; %[1]s >= %[3]s; %[1]s -= %[4]d", i, l.to, l.from, -l.step)
	case l.style == 1 && l.from.String() == "0":
		return fmt.Sprintf("for %s := 0; %[1]s < %[2]s+2 && %[1]s"+[]string{" < ", "+1 <= "}[i[0]%2]+"%[2]s; %[1]s += %[3]d", i, l.to, l.step)
	case l.style == 0:
		return fmt.Sprintf("for %s := %s; %[1]s <= %[3]s - 1; %[1]s += %[4]d", i, l.from, l.to, l.step)
	case l.style > 2 && l.step == 1 && l.from.String() == "0":
		return fmt.Sprintf("for %s := range %s", i, l.to)
	}
	return fmt.Sprintf("for %s := %s; %[1]s < %[3]s; %[1]s += %[4]d", i, l.from, l.to, l.step)
}
