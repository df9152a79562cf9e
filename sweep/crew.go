package sweep

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/fuse"
)

// crew is the workers of all devices. They take pieces of a shard in order, each as large as suits it. When they
// stop, all pieces are done and counted, so the shard is a checkpoint as it stands.
type crew struct {
	*Sweep
	survey   *fuse.Survey
	workers  []*worker
	progress func(done, total int64)

	mu    sync.Mutex
	shard *shard // whose Next is the first matrix that no worker has taken
	// idleSince is when the first worker ran out of time.
	idleSince time.Time
}

// worker is a thread of a CPU, or a stream of a GPU.
type worker struct {
	*fuse.Surveyor
	device *engine.Device
	// piece is the number of matrices that it takes, which grows while they need less than the pace.
	piece  int
	pace   time.Duration
	params []float64
}

// streams is the workers of a GPU. One keeps it busy while the other talks to the host.
const streams = 2

func (s *Sweep) newCrew(o Options, bins []binning, sh *shard) (*crew, error) {
	survey, err := s.survey(bins)
	if err != nil {
		return nil, err
	}
	devices, err := chooseDevices(o, survey.Work(sh.End-sh.Next))
	if err != nil {
		return nil, err
	}
	c := &crew{Sweep: s, survey: survey, shard: sh, progress: o.Progress}
	for _, d := range devices {
		for i := 0; d.IsGPU() && i < streams; i++ {
			c.workers = append(c.workers, &worker{Surveyor: survey.On(d), device: d, piece: 1 << 12, pace: 100 * time.Millisecond})
		}
	}
	feeders := len(c.workers) // which each need a core
	for _, d := range devices {
		for i := 0; !d.IsGPU() && i < max(d.Info().Threads-feeders, 1); i++ {
			c.workers = append(c.workers, &worker{Surveyor: survey.On(d.WithThreads(1)), device: d, piece: 16, pace: 5 * time.Millisecond})
		}
	}
	return c, nil
}

func chooseDevices(o Options, work engine.Work) (devices []*engine.Device, err error) {
	wanted := []*engine.Device{nil}
	if len(o.Devices) > 0 {
		wanted = nil
	}
	for _, d := range o.Devices {
		if err := (*engine.Device)(d).Check(); err != nil {
			return nil, err
		}
		wanted = append(wanted, (*engine.Device)(d))
	}
	for _, d := range wanted {
		chosen, err := d.Choose(work)
		if err != nil {
			return nil, err
		}
		if !d.IsAuto() || !chosen.IsGPU() {
			devices = append(devices, chosen)
			continue
		}
		for _, info := range engine.Devices() {
			if gpu, err := engine.Open(info.Name); err == nil && gpu.IsGPU() {
				devices = append(devices, gpu)
			}
		}
	}
	return devices, nil
}

func (c *crew) close() {
	for _, w := range c.workers {
		_ = w.Close() // The results are on the host by now, or an error has been returned.
	}
}

// work goes on until the shard is complete, the time is up or the context ends. It returns when the first worker
// stopped. After an error the shard is worthless.
func (c *crew) work(ctx context.Context, length time.Duration) (idleSince time.Time, err error) {
	stretch, stop := context.WithTimeout(ctx, length)
	defer stop()
	c.idleSince = time.Time{}
	c.tell()
	results := make(chan error)
	for _, w := range c.workers {
		go func() { results <- c.serve(stretch, w) }()
	}
	ticker := time.NewTicker(time.Second / 10)
	defer ticker.Stop()
	for busy := len(c.workers); busy > 0; {
		select {
		case <-ticker.C:
			c.tell()
		case failure := <-results:
			if busy--; failure != nil && err == nil {
				err = failure
				stop()
			}
		}
	}
	if err == nil {
		c.tell()
	}
	return c.idleSince, err
}

func (c *crew) tell() {
	c.mu.Lock()
	done, total := c.shard.Next-c.shard.First, c.shard.End-c.shard.First
	c.mu.Unlock()
	if c.progress != nil {
		c.progress(done, total)
	}
}

// serve has a worker do one piece, and then more for as long as the stretch lasts.
func (c *crew) serve(stretch context.Context, w *worker) (err error) {
	ctx, undrained := context.WithoutCancel(stretch), 0
	for going := true; going && err == nil; {
		var count int
		count, err = c.doPiece(ctx, w)
		going, undrained = count > 0 && stretch.Err() == nil, undrained+count
		if !going {
			c.locked(func() {
				if c.idleSince.IsZero() {
					c.idleSince = time.Now()
				}
			})
		}
		if err == nil && undrained > 0 && (!going || undrained > fuse.MaxUndrained-w.Capacity()) {
			undrained = 0
			err = w.Drain(ctx, func(tables [][]int64) { c.locked(func() { c.shard.Summary.addTables(c.real, tables) }) })
		}
	}
	if err != nil {
		return fmt.Errorf("on %v: %w", w.device, err)
	}
	return nil
}

func (c *crew) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// doPiece returns the number of matrices that it took.
func (c *crew) doPiece(ctx context.Context, w *worker) (count int, err error) {
	sh, reductions := c.shard, c.job.Reductions
	var first int64
	c.locked(func() {
		first, count = sh.Next, int(min(int64(w.piece), int64(w.Capacity()), sh.End-sh.Next))
		sh.Next += int64(count)
		w.params = sh.Summary.params(reductions, w.params[:0])
	})
	if count == 0 {
		return 0, nil
	}
	began := time.Now()
	notes, err := w.Run(ctx, first, count, w.params)
	if len(notes) > 0 {
		c.locked(func() { sh.Summary.addNotes(reductions, c.survey, sh.First, notes) })
	}
	if time.Since(began) < w.pace {
		w.piece = min(2*w.piece, w.Capacity())
	}
	return count, err
}
