package engine

import "errors"

// ErrCapture matches the error of a call that would wait for a stream while that is being captured in a CUDA graph.
var ErrCapture = errors.New("the stream is being captured")

// needsHost is the reason why some calls on a GPU's own arrays have to wait.
const needsHost = "at this size a part of the work is the CPU's, which waits for the stream"

// MayWait returns an error if a wait for the stream would spoil a capture. The reason says why a call has to wait.
func (s *Stream) MayWait(reason string) error {
	capturing, err := s.device.gpu.driver.Capturing(s.lane.stream)
	if capturing {
		return errorf(ErrCapture, "the stream is being captured in a CUDA graph, and this call cannot be: %s", reason)
	}
	return err
}
