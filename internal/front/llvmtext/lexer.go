package llvmtext

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quern/quern/ir"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	punctuation
	word      // define, i32, nsw
	number    // 12, -1.5e+00, 0xH3C00
	quoted    // "text"
	label     // entry: or "a b":
	local     // %x
	global    // @f
	metadata  // !tbaa or !5
	group     // #0, or the #dbg_value of a debug record
	otherName // $comdat or ^0
)

type token struct {
	kind       tokenKind
	startsLine bool
	text       string // as written
	offset     int
	line       int
}

// A lexer is a place in the text. Copying one saves that place.
type lexer struct {
	file, text string
	tok        token // the next token to be consumed
	lastEnd    int   // the offset just past the token before it
}

// A syntaxError is panicked with inside this package, and returned by Parse.
type syntaxError struct {
	pos   ir.Pos
	cause string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("%v: %s", e.pos, e.cause) }

func (l *lexer) pos() ir.Pos { return ir.Pos{File: l.file, Line: l.tok.line} }

//go:noinline
func (l *lexer) failAt(line int, format string, args ...any) {
	panic(&syntaxError{ir.Pos{File: l.file, Line: line}, fmt.Sprintf(format, args...)})
}

func (l *lexer) fail(format string, args ...any) { l.failAt(l.tok.line, format, args...) }

// expected fails because the next token is not what is described.
func (l *lexer) expected(what string) {
	if l.tok.kind == endOfText {
		l.fail("expected %s, but the text ends", what)
	}
	l.fail("expected %s, found %.60q", what, l.tok.text)
}

// nameBytes holds the bytes of words, numbers and names without quotes.
var nameBytes = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-$._" {
		table[c] = true
	}
	return table
}()

var sigils = [256]tokenKind{'%': local, '@': global, '!': metadata, '#': group, '$': otherName, '^': otherName}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (l *lexer) byteAt(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

// next consumes a token and returns it.
func (l *lexer) next() token {
	consumed := l.tok
	l.lastEnd = consumed.offset + len(consumed.text)
	start := l.skipSpace(l.lastEnd)
	kind, end := l.scan(start)
	l.tok.kind, l.tok.text, l.tok.offset = kind, l.text[start:end], start
	return consumed
}

// skipSpace passes white space and comments, and counts the lines.
func (l *lexer) skipSpace(i int) int {
	l.tok.startsLine = false
	for ; i < len(l.text); i++ {
		switch l.text[i] {
		case ' ', '\t':
		case '\n', '\r':
			if l.text[i] == '\n' || l.byteAt(i+1) != '\n' {
				l.tok.line++
			}
			l.tok.startsLine = true
		case ';':
			for i+1 < len(l.text) && l.text[i+1] != '\n' && l.text[i+1] != '\r' {
				i++
			}
		case '/':
			if l.byteAt(i+1) != '*' {
				return i
			}
			comment, _, closed := strings.Cut(l.text[i+2:], "*/")
			if !closed {
				l.fail("this comment never ends")
			}
			l.tok.line += strings.Count(comment, "\n")
			i += len(comment) + 3
		default:
			return i
		}
	}
	return i
}

func (l *lexer) scan(start int) (kind tokenKind, end int) {
	if start == len(l.text) {
		return endOfText, start
	}
	c := l.text[start]
	switch {
	case c == '"':
		kind, end = quoted, l.endOfString(start)
	case sigils[c] != 0 && c != '!' && l.byteAt(start+1) == '"':
		return sigils[c], l.endOfString(start + 1)
	case c == '!' && (nameBytes[l.byteAt(start+1)] || l.byteAt(start+1) == '\\'):
		for end = l.endOfName(start + 1); l.byteAt(end) == '\\'; { // these names hold escapes without quotes
			end = l.endOfName(end + 1)
		}
		return metadata, end
	case sigils[c] != 0 && nameBytes[l.byteAt(start+1)]:
		if kind, end = sigils[c], l.endOfName(start+1); c != '$' {
			return kind, end
		}
	case isDigit(c) || c == '-' || c == '+':
		kind, end = number, l.endOfName(start+1)
		if l.byteAt(end) == '+' && l.text[end-1]|0x20 == 'e' {
			end = l.endOfName(end + 1)
		}
	case nameBytes[c]:
		kind, end = word, l.endOfName(start)
	case strings.IndexByte("=,*()[]{}<>!|:", c) >= 0:
		return punctuation, start + 1
	default:
		l.fail("unexpected character %.1q outside quotes and comments", l.text[start:min(start+4, len(l.text))])
	}
	if l.byteAt(end) == ':' {
		return label, end + 1
	}
	return kind, end
}

func (l *lexer) endOfName(i int) int {
	for i < len(l.text) && nameBytes[l.text[i]] {
		i++
	}
	return i
}

func (l *lexer) endOfString(open int) int {
	length := strings.IndexAny(l.text[open+1:], "\"\n")
	if length < 0 || l.text[open+1+length] != '"' {
		l.fail("this string does not end on its line")
	}
	return open + length + 2
}

// at reports whether the next token is this word or punctuation.
//
//go:noinline
func (l *lexer) at(text string) bool { return l.tok.text == text }

//go:noinline
func (l *lexer) accept(text string) bool {
	if !l.at(text) {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.expected(strconv.Quote(text))
	}
}

func (l *lexer) expectKind(kind tokenKind, what string) token {
	if l.tok.kind != kind {
		l.expected(what)
	}
	return l.next()
}

// peek returns the token after the next.
func (l *lexer) peek() token {
	ahead := *l
	ahead.next()
	return ahead.tok
}

// natural reads a number that is not negative.
func (l *lexer) natural() int {
	n, err := strconv.Atoi(l.tok.text)
	if err != nil || n < 0 {
		l.expected("a count below 2^" + strconv.Itoa(strconv.IntSize-1))
	}
	l.next()
	return n
}

// since returns the text consumed from the given offset on.
func (l *lexer) since(offset int) string { return l.text[min(offset, l.lastEnd):l.lastEnd] }

// nesting returns 1 for a token that opens a bracket, and -1 for one that closes it.
func (t token) nesting() int {
	if t.kind == punctuation {
		switch t.text[0] {
		case '(', '[', '{', '<':
			return 1
		case ')', ']', '}', '>':
			return -1
		}
	}
	return 0
}

// skip consumes one token, or a pair of brackets with all that they hold.
func (l *lexer) skip() {
	first := l.tok
	for depth := 0; ; {
		depth += l.tok.nesting()
		switch {
		case l.tok.kind == endOfText && depth > 0:
			l.failAt(first.line, "this %q is never closed", first.text)
		case l.tok.kind == endOfText || depth < 0:
			l.expected("a value")
		}
		if l.next(); depth == 0 {
			return
		}
	}
}

// name returns what a name, label or string says, without sigil, colon and quotes.
func (t token) name() string {
	text := t.text
	switch t.kind {
	case label:
		text = text[:len(text)-1]
	case local, global:
		text = text[1:]
	}
	if text[0] != '"' {
		return text
	}
	return unescape(text[1 : len(text)-1])
}

// isNumbered reports whether a local name or label is the number of something unnamed.
func (t token) isNumbered() bool {
	digits := strings.TrimSuffix(strings.TrimPrefix(t.text, "%"), ":")
	return isDigit(digits[0]) && strings.Trim(digits, "0123456789") == ""
}

// unescape resolves \\ and a backslash before two hexadecimal digits.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var bytes []byte
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && strings.HasPrefix(s[i+1:], `\`) {
			i++
		} else if c == '\\' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		bytes = append(bytes, c)
	}
	return string(bytes)
}
