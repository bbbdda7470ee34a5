//go:build !linux && !darwin && !windows

package exec

import "errors"

func mapWritable(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func makeExecutable([]byte) error     { return errors.ErrUnsupported }
func makeUnreadable([]byte) error     { return errors.ErrUnsupported }
func unmap([]byte)                    {}
