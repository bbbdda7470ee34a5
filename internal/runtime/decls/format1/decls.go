// Package format1 computes the fingerprints that generated files of format 1 hold.
package format1

import (
	"fmt"
	"go/scanner"
	"go/token"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/quern/quern/internal/runtime/decls"
)

// A Declaration is a function, or one import, constant, variable or type, in a
// group or not.
type Declaration struct {
	// End is the offset in the file at which it ends.
	End int
	// Hash covers its tokens, its directives and the file's build constraint, but
	// neither layout nor other comments.
	Hash uint64
}

// Split returns the declarations of a Go file, in order.
func Split(source string) []Declaration {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var scan scanner.Scanner
	scan.Init(file, []byte(source), nil, scanner.ScanComments)
	var s splitter
	for {
		pos, kind, text := scan.Scan()
		if kind == token.EOF {
			return s.done
		}
		s.add(kind, text, file.Offset(pos))
	}
}

type splitter struct {
	done       []Declaration
	constraint []string
	words      []string // of the declaration being read
	depth      int
	group      *group
}

// A group is a declaration with a list in parentheses.
type group struct {
	keyword string
	index   int      // the value of iota
	values  []string // what a constant without a value repeats
}

func (s *splitter) add(kind token.Token, text string, offset int) {
	outermost := s.depth == 0
	switch kind {
	case token.COMMENT:
		if words := strings.Fields(text); words[0] == "//go:build" && s.done == nil {
			s.constraint = words
		} else if words[0] == decls.Directive {
			s.words = append(s.words, words...)
		}
		return
	case token.SEMICOLON:
		if outermost {
			s.finish(offset)
			return
		}
		text = ";"
	case token.LPAREN, token.LBRACE, token.LBRACK:
		if outermost && s.group == nil && len(s.words) == 1 && slices.Contains([]string{"import", "const", "var", "type"}, s.words[0]) {
			s.group, s.words = &group{keyword: s.words[0]}, nil
			return
		}
		s.depth++
	case token.RPAREN, token.RBRACE, token.RBRACK:
		if outermost {
			s.finish(offset)
			s.group = nil
			return
		}
		s.depth--
		// Breaking a line adds one of these.
		if last := len(s.words) - 1; s.words[last] == ";" || s.words[last] == "," {
			s.words = s.words[:last]
		}
	}
	if text == "" {
		text = kind.String()
	}
	s.words = append(s.words, text)
}

func (s *splitter) finish(end int) {
	words := s.words
	if s.words = nil; len(words) == 0 {
		return
	}
	index := 0
	if g := s.group; g != nil {
		if equals := slices.Index(words, "="); equals >= 0 {
			g.values = words[1:]
		} else if g.keyword == "const" {
			words = append(words, g.values...)
		}
		words, index = append([]string{g.keyword}, words...), g.index
		g.index++
	}
	hash := fnv.New64a()
	hash.Write([]byte(strings.Join(slices.Concat(s.constraint, words), "\x00")))
	if words[0] == "const" && slices.Contains(words, "iota") {
		fmt.Fprint(hash, "\x00", index)
	}
	s.done = append(s.done, Declaration{end, hash.Sum64()})
}
