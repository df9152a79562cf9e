package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/manymat/manymat/internal/engine"
)

// Errors about a state match one of these under [errors.Is] where it applies.
var (
	// ErrIncomplete is for a state with shards that are missing or unfinished.
	ErrIncomplete = errors.New("is incomplete")
	// ErrNumerics is for going on with a state of another version of [Numerics].
	ErrNumerics = errors.New("was begun with other arithmetic")
)

// Merge reports on all shards in a state directory, and changes nothing there. If some are missing or unfinished,
// it returns a report on the rest, and an error that names them and matches [ErrIncomplete].
func Merge(ctx context.Context, dir string) (*Report, error) {
	if err := engine.CheckContext(ctx); err != nil {
		return nil, err
	}
	st, err := readState(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not the state of a sweep: %w", dir, err)
	} else if err != nil {
		return nil, err
	}
	if err := st.checkNames(); err != nil {
		return nil, err
	}
	var missing, unfinished []string
	u := st.newUnion()
	for number := range st.Shards {
		sh, err := st.load(number)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		switch name := fmt.Sprintf("%d/%d", number, st.Shards); {
		case sh.complete():
		case sh.Next == sh.First:
			missing = append(missing, name)
		default:
			unfinished = append(unfinished, name)
		}
		u.add(sh)
	}
	report := u.report()
	if missing == nil && unfinished == nil {
		return report, nil
	}
	return report, fmt.Errorf("%s %w, with %d of %d matrices done%s%s",
		dir, ErrIncomplete, report.Count, st.Count, listShards(missing, "missing"), listShards(unfinished, "unfinished"))
}

func listShards(names []string, what string) string {
	const most = 20
	switch n := len(names); {
	case n == 0:
		return ""
	case n == 1:
		return fmt.Sprintf("; shard %s is %s", names[0], what)
	case n > most:
		return fmt.Sprintf("; shards %s and %d more are %s", strings.Join(names[:most], ", "), n-most, what)
	}
	return fmt.Sprintf("; shards %s are %s", strings.Join(names, ", "), what)
}

// checkNames refuses a file that looks like a shard, but has the name of none.
func (st *state) checkNames() error {
	files, err := st.shardFiles()
	if err != nil {
		return err
	}
	for _, name := range files {
		var number int
		if _, err := fmt.Sscanf(name, shardPrefix+"%d", &number); err != nil || number < 0 || number >= st.Shards || name != st.shardName(number) {
			if _, err := st.readShard(name); err != nil {
				return err
			}
		}
	}
	return nil
}
