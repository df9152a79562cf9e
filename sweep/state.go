package sweep

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/checkpoint"
	"github.com/manymat/manymat/internal/engine"
)

// Numerics is the version of the arithmetic. It changes whenever a release could compute other bits for a formula.
// Any state can be read and reported on, but going on with one of another version takes [Options.MixNumerics].
const Numerics = 1

// A state directory has a manifest, which never changes, and a file for each shard that has begun.
const (
	// formatVersion covers both. Later releases must read all earlier versions.
	formatVersion = 1
	manifestName  = "job"
	shardPrefix   = "shard-"
)

// manifest is all that the shards of a job must agree on. It is stored as JSON.
type manifest struct {
	Job    Job       `json:"job"`
	Count  int64     `json:"count"`
	Shards int       `json:"shards"`
	Bins   []binning `json:"bins"`
	// Fingerprint is that of a generator.
	Fingerprint string `json:"fingerprint,omitzero"`
	// ID is a digest of all the above, which each shard repeats.
	ID       string `json:"id"`
	Numerics int    `json:"numerics"`
}

// shard is a part of a job, of which the matrices from First to Next−1 are done. It is stored by encoding/gob.
type shard struct {
	JobID            string
	Number           int
	First, Next, End int64
	Numerics         []int
	Summary          summary
}

func (sh *shard) complete() bool { return sh.Next == sh.End }

// state is a directory, or if that is empty, the lack of one.
type state struct {
	manifest
	dir string
}

func readState(dir string) (*state, error) {
	st := &state{dir: dir}
	return st, checkpoint.Read(filepath.Join(dir, manifestName), formatVersion, checkpoint.JSON, &st.manifest)
}

// openState returns the state that the options name, which it begins if need be.
func (s *Sweep) openState(ctx context.Context, o *Options) (*state, error) {
	if err := engine.CheckContext(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(s.checkRunnable(), o.check()); err != nil {
		return nil, err
	}
	st := &state{manifest{Job: s.job, Count: s.Count(), Shards: o.Shards}, o.State}
	var err error
	if st.dir != "" {
		if st.Fingerprint, err = s.fingerprint(ctx); err != nil {
			return nil, err
		}
		if stored, err := readState(st.dir); err == nil {
			return stored, stored.checkSame(st.manifest)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if st.Bins, err = s.chooseBins(ctx); err != nil || st.dir == "" {
		return st, err
	}
	st.ID, st.Numerics = fmt.Sprintf("%x", sha256.Sum256([]byte(canonical(st.manifest)))), Numerics
	if err := os.MkdirAll(st.dir, 0o777); err != nil {
		return nil, err
	}
	// Shards may have been copied here, or have lost their manifest.
	if files, err := st.shardFiles(); err != nil {
		return nil, err
	} else if len(files) > 0 {
		if _, err := st.readShard(files[0]); err != nil {
			return nil, err
		}
	}
	return st, checkpoint.Write(filepath.Join(st.dir, manifestName), formatVersion, checkpoint.JSON, st.manifest)
}

// canonical spells a value so that only differences that matter show: blanks in a formula do not.
func canonical(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // New has refused the numbers that JSON cannot hold.
	return strings.Join(strings.Fields(text.String()), "")
}

func (st *state) checkSame(m manifest) error {
	stored, wanted := reflect.ValueOf(st.Job), reflect.ValueOf(m.Job)
	for i := range stored.NumField() {
		if was, is := canonical(stored.Field(i).Interface()), canonical(wanted.Field(i).Interface()); was != is {
			field := strings.ToLower(stored.Type().Field(i).Name)
			return fmt.Errorf("%s holds a different job: it has %s %s, and this has %s", st.dir, field, was, is)
		}
	}
	switch {
	case st.Shards != m.Shards:
		return fmt.Errorf("%s holds this job split another way: the number of shards is %d there, and %d here", st.dir, st.Shards, m.Shards)
	case st.Fingerprint != m.Fingerprint && st.Numerics == Numerics:
		return fmt.Errorf("%s holds a different job: the generator %s gave other values then", st.dir, m.Job.Generator.Name)
	}
	return nil
}

// start returns the first matrix of a shard.
func (m *manifest) start(number int) int64 {
	high, low := bits.Mul64(uint64(m.Count), uint64(number))
	first, _ := bits.Div64(high, low, uint64(m.Shards))
	return int64(first)
}

func (m *manifest) newShard(number int) *shard {
	first, end := m.start(number), m.start(number+1)
	return &shard{m.ID, number, first, first, end, nil, newSummary(m.Job.Reductions, m.Bins, end-first)}
}

func (m *manifest) shardName(number int) string {
	return fmt.Sprintf("%s%d-of-%d", shardPrefix, number, m.Shards)
}

func (st *state) shardFiles() (names []string, err error) {
	entries, err := os.ReadDir(st.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), shardPrefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (st *state) readShard(name string) (*shard, error) {
	sh, path := &shard{}, filepath.Join(st.dir, name)
	switch err := checkpoint.Read(path, formatVersion, checkpoint.Gob, sh); {
	case errors.Is(err, checkpoint.ErrDamaged):
		return nil, fmt.Errorf("%w: remove it, and run that shard again", err)
	case err != nil:
		return nil, err
	case sh.JobID != st.ID:
		return nil, fmt.Errorf("%s belongs to a different job, or to another split of this one", path)
	case name != st.shardName(sh.Number):
		return nil, fmt.Errorf("%s is a double of %s: remove it", path, st.shardName(sh.Number))
	}
	return sh, nil
}

// load returns a shard, which is new if it has no file.
func (st *state) load(number int) (*shard, error) {
	if st.dir != "" {
		if sh, err := st.readShard(st.shardName(number)); !errors.Is(err, fs.ErrNotExist) {
			return sh, err
		}
	}
	return st.newShard(number), nil
}

// resume is load for a shard that is to be completed.
func (st *state) resume(number int, mixNumerics bool) (*shard, error) {
	sh, err := st.load(number)
	if err != nil || sh.complete() {
		return sh, err
	}
	for _, version := range append([]int{st.Numerics}, sh.Numerics...) {
		if version != Numerics && st.dir != "" && !mixNumerics {
			return nil, fmt.Errorf("%s %w: it has version %d, and this release %d", st.dir, ErrNumerics, version, Numerics)
		}
	}
	if !slices.Contains(sh.Numerics, Numerics) {
		sh.Numerics = append(sh.Numerics, Numerics)
	}
	return sh, nil
}

func (st *state) save(sh *shard) error {
	if st.dir == "" {
		return nil
	}
	return checkpoint.Write(filepath.Join(st.dir, st.shardName(sh.Number)), formatVersion, checkpoint.Gob, sh)
}
