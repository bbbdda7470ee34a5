// Transformer runs a small language model with random weights, as plain Go and as
// its twin, in float32 and in four bits, and prints the tokens per second of each.
// The whole forward pass, in forward.go, is one kernel. In four bits the answers may
// part ways, as the last bit of a regrouped sum can change how an input is rounded.
package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/quern/quern"
)

const promptTokens, answerTokens = 128, 64

// A forwardPass is [model.forward] or its twin.
type forwardPass func(s *session, tokens []int)

// answer reads a prompt at once, then writes the likeliest tokens one by one.
func answer(forward forwardPass, prompt []int, length int) (tokens []int, reading, writing time.Duration) {
	s := newSession(len(prompt) + length)
	start := time.Now()
	forward(s, prompt)
	reading = time.Since(start)
	for i := range length {
		tokens = append(tokens, slices.Index(s.scores, slices.Max(s.scores)))
		forward(s, tokens[i:])
	}
	return tokens, reading, time.Since(start) - reading
}

func firstCall(forward forwardPass) time.Duration {
	start := time.Now()
	forward(newSession(1), []int{0})
	return time.Since(start).Round(time.Millisecond)
}

func main() {
	m := randomModel()
	prompt := make([]int, promptTokens)
	for i := range prompt {
		prompt[i] = i * i % vocabulary
	}

	isa, _ := quern.Backend()
	fmt.Printf("the first calls, which compile for %s, took %v and %v\n\n", isa, firstCall(m.Forward), firstCall(m.ForwardFourBits))

	fmt.Printf("%-18s %9s %9s   %s\n", "tokens/s", "reading", "writing", "the answer ends with")
	measure := func(name string, forward forwardPass) {
		tokens, reading, writing := answer(forward, prompt, answerTokens)
		fmt.Printf("%-18s %9.0f %9.0f   %v\n", name, promptTokens/reading.Seconds(), answerTokens/writing.Seconds(), tokens[len(tokens)-5:])
	}
	measure("plain Go", m.forward)
	measure("quern", m.Forward)
	measure("plain Go, 4 bits", m.forwardFourBits)
	measure("quern, 4 bits", m.ForwardFourBits)
}
