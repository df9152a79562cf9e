package fuse

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// MaxUndrained is the most items that a Surveyor can take between two calls of Drain, for its counters' sake.
const MaxUndrained = 1 << 32

// Surveyor runs a survey on one device, for one goroutine.
type Surveyor struct {
	survey *Survey
	device *engine.Device
	launch engine.Launch
	// A row has the given number of reals: on a GPU the item's number and its note.
	reals   int
	scratch scratch
	tables  [][]int64
	notes   []Note
	values  []float64
}

// Note is what an item has reported.
type Note struct {
	Index  int64
	Values []float64
}

// Work estimates what the given number of items take.
func (s *Survey) Work(items int64) engine.Work {
	w := s.work(false, &numbers{})
	w.Flops *= float64(items)
	return w
}

// On returns a surveyor for a CPU or a GPU. The caller must close it.
func (s *Survey) On(d *engine.Device) *Surveyor {
	v := &Surveyor{survey: s, device: d, reals: s.reals, scratch: scratch{arrays: map[any]*engine.Array{}}}
	v.launch.Program, v.launch.Work = s.kernel.program(variant{reproducible: true}), s.Work(1)
	if d.IsGPU() {
		v.reals, v.scratch.gpu = 1+s.noteLength, d
	}
	for _, t := range s.tables {
		v.tables = append(v.tables, make([]int64, t.size))
	}
	return v
}

// Close frees the device's memory.
func (v *Surveyor) Close() (err error) {
	for _, a := range v.scratch.arrays {
		err = errors.Join(err, a.Close())
	}
	return err
}

// Capacity returns the most items for one call of Run.
func (v *Surveyor) Capacity() int {
	const listBytes, mostListed, cacheBytes, leastItems = 128 << 20, 1 << 23, 256 << 10, 16
	bytes := v.reals * v.survey.real.Size()
	if v.device.IsGPU() {
		return min(listBytes/bytes, mostListed)
	}
	return max(cacheBytes/bytes, leastItems)
}

// Run does the items from first on, with a value for each of the survey's parameters. It returns their notes, in
// any order, which last until the next call. After an error, the counters are arbitrary.
func (v *Surveyor) Run(ctx context.Context, first int64, count int, params []float64) ([]Note, error) {
	s, l := v.survey, &v.launch
	l.Count, l.Params[firstItemParam] = count, first
	for i, x := range params {
		bits, err := s.bitsOf(s.params[i], x)
		if err != nil {
			return nil, err
		}
		l.Params[firstUserParam+i] = bits
	}
	rows, err := v.scratch.get(rowsBuffer, s.real, series(count*v.reals))
	if err != nil {
		return nil, err
	}
	l.Buffers[rowsBuffer] = engine.Buffer{Array: rows, Stride: v.reals * s.real.Size()}
	if v.device.IsGPU() {
		l.Buffers[rowsBuffer].Stride = 0
		if l.Buffers[countersBuffer].Array, err = v.scratch.get(countersBuffer, array.I64, series(s.counters)); err != nil {
			return nil, err
		}
	}
	if err := v.device.Launch(ctx, l, func(engine.Failure) {}); err != nil {
		return nil, err
	}
	if v.device.IsGPU() {
		if rows, err = v.fetchList(ctx, rows); err != nil {
			return nil, err
		}
	}
	v.notes, v.values = v.notes[:0], v.values[:0]
	data, _ := rows.Host()
	if length := rows.Shape().Count; s.real == array.F32 {
		readRows(v, first, engine.Elements[float32](data)[:length])
	} else {
		readRows(v, first, engine.Elements[float64](data)[:length])
	}
	return v.notes, nil
}

func series(length int) array.Shape { return array.Shape{Count: length, Rows: 1, Cols: 1} }

// takeCounters passes the first counters of a GPU to use, and sets them to zero.
func (v *Surveyor) takeCounters(ctx context.Context, length int, use func([]int64)) error {
	onGPU, err := v.scratch.get(countersBuffer, array.I64, series(length))
	if err != nil {
		return err
	}
	onHost, err := onGPU.To(ctx, nil)
	if err != nil {
		return err
	}
	data, _ := onHost.Host()
	counters := engine.Elements[int64](data)[:length]
	if use(counters); length == 1 && counters[0] == 0 {
		return nil
	}
	clear(counters)
	return engine.Copy(ctx, onGPU, onHost)
}

// fetchList empties a GPU's list, and returns a copy of its rows.
func (v *Surveyor) fetchList(ctx context.Context, list *engine.Array) (*engine.Array, error) {
	var rows int
	if err := v.takeCounters(ctx, 1, func(length []int64) { rows = int(length[0]) }); err != nil {
		return nil, err
	}
	used, err := list.Slice(0, rows*v.reals)
	if err != nil {
		return nil, err
	}
	return used.To(ctx, nil)
}

func readRows[T float32 | float64](v *Surveyor, first int64, rows []T) {
	s := v.survey
	for item := 0; len(rows) > 0; item, rows = item+1, rows[v.reals:] {
		if v.device.IsGPU() {
			addNote(v, first+int64(rows[0]), rows[1:v.reals])
			continue
		}
		for _, a := range s.additions {
			if counters, amount := v.tables[a.table], int64(rows[a.amount]); amount != 0 {
				for _, slot := range rows[a.slots:][:a.elements] {
					counters[int(slot)] += amount
				}
			}
		}
		if note := rows[s.noteAt:][:s.noteLength]; slices.ContainsFunc(note, func(x T) bool { return !math.IsNaN(float64(x)) }) {
			addNote(v, first+int64(item), note)
		}
	}
}

func addNote[T float32 | float64](v *Surveyor, index int64, values []T) {
	for _, x := range values {
		v.values = append(v.values, float64(x))
	}
	v.notes = append(v.notes, Note{index, v.values[len(v.values)-len(values):]})
}

// Drain passes the counters of each table to use, and then sets them to zero.
func (v *Surveyor) Drain(ctx context.Context, use func(tables [][]int64)) error {
	if v.launch.Buffers[countersBuffer].Array != nil {
		err := v.takeCounters(ctx, v.survey.counters, func(counters []int64) {
			for i, t := range v.survey.tables {
				for slot := range t.size {
					for _, part := range counters[t.start+slot*t.copies:][:t.copies] {
						v.tables[i][slot] += part
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	use(v.tables)
	for _, counters := range v.tables {
		clear(counters)
	}
	return nil
}
