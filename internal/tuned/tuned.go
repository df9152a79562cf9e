// Package tuned keeps the plans that the tuner found fastest, in the user's cache directory.
//
// Each plan has a file of its own, which is replaced whole, so writers need no lock. Any file may be deleted.
package tuned

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Variable names the folder to use in place of the user's cache directory, or is "off".
const Variable = "MANYMAT_CACHE"

// Store holds the plans for one model of processor.
type Store struct {
	Model  string
	Target tile.Target
}

// record is a file's content.
type record struct {
	Generator string `json:"generator"`
	Plan      string `json:"plan"`
}

const maxRecordBytes = 1 << 10

var unfitForNames = regexp.MustCompile(`[^a-z0-9]+`)

// Dir returns the store's folder, which need not exist.
func (s Store) Dir() (string, error) {
	root := os.Getenv(Variable)
	switch root {
	case "off":
		return "", errors.New(Variable + " is off")
	case "":
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: set %s to a folder", err, Variable)
		}
		root = filepath.Join(cache, "manymat")
	}
	return filepath.Join(root, "plans", strings.Trim(unfitForNames.ReplaceAllString(strings.ToLower(s.Model), "-"), "-")), nil
}

func fileName(c op.Cell) string {
	name := fmt.Sprintf("%s-%v-%d", c.Op.Name, c.DType, c.Order)
	if c.Share.IsShort() {
		name += fmt.Sprint("-short", c.Share)
	}
	return name + ".json"
}

// Load returns the plan that was saved for the cell, or nil. An error says why a file that is there was ignored.
func (s Store) Load(c op.Cell) (*tile.Plan, error) {
	dir, err := s.Dir()
	if err != nil {
		return nil, nil //nolint:nilerr // Without a folder, nothing was saved.
	}
	path := filepath.Join(dir, fileName(c))
	plan, err := s.read(path, c)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the tuned plan in %s is ignored, since %w: delete it, or run manymat tune again", path, err)
	}
	return &plan, nil
}

func (s Store) read(path string, c op.Cell) (tile.Plan, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // Opening a pipe would wait for ever.
		return tile.Plan{}, errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return tile.Plan{}, fmt.Errorf("it cannot be read (%w)", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	var r record
	if err := json.NewDecoder(io.LimitReader(file, maxRecordBytes)).Decode(&r); err == nil && r.Generator != "" && r.Generator != op.Generator {
		return tile.Plan{}, errors.New("another version of manymat made it")
	}
	// Only a plan that the tuner could have chosen is known to be right, and to compile in time.
	plan, err := tile.ParsePlan(r.Plan)
	if err != nil || r.Generator == "" || !slices.Contains(c.Spec().Choices(s.Target), plan) {
		return tile.Plan{}, errors.New("it is damaged")
	}
	return plan, nil
}

// Prepare makes the store's folder, so that a long run does not end in a plan that cannot be saved.
func (s Store) Prepare() (dir string, err error) {
	if dir, err = s.Dir(); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return "", fmt.Errorf("tuned plans cannot be saved: %w", err)
	}
	return dir, nil
}

// Save replaces the cell's plan.
func (s Store) Save(c op.Cell, plan tile.Plan) error {
	dir, err := s.Prepare()
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".draft")
	if err != nil {
		return err
	}
	_ = draft.Chmod(0o644) // so that users can share a folder, where the file system has modes
	err = cmp.Or(json.NewEncoder(draft).Encode(record{op.Generator, plan.String()}), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), filepath.Join(dir, fileName(c)))
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// Clear deletes all the store's plans.
func (s Store) Clear() error {
	dir, err := s.Dir()
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
