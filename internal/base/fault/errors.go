package fault

import "fmt"

// Errorf is fmt.Errorf without %w, and Wrap puts such text before a cause. The runtime uses
// them, as the real one would be a twentieth of what a twin compiled ahead of time links.
func Errorf(format string, args ...any) error { return &wrapper{text: fmt.Sprintf(format, args...)} }

// Wrap returns an error that reads as the text, a colon and the cause.
func Wrap(cause error, format string, args ...any) error {
	return &wrapper{fmt.Sprintf(format, args...) + ": " + cause.Error(), cause}
}

type wrapper struct {
	text  string
	cause error
}

func (w *wrapper) Error() string { return w.text }
func (w *wrapper) Unwrap() error { return w.cause }
