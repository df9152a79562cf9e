package matfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/matfile"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	in, out := filepath.Join(dir, "gains.csv"), filepath.Join(dir, "results.mat")
	if err := os.WriteFile(in, []byte("a11;a12;a21;a22\n2;0;0;0,5\n1;4;0;1\n"), 0o644); err != nil {
		log.Fatal(err)
	}

	a, err := matfile.Read[float64](ctx, in, matfile.Shape(2, 2))
	if err != nil {
		log.Fatal(err)
	}
	x, err := manymat.Inv(ctx, a)
	if err != nil {
		log.Fatal(err)
	}
	if err := matfile.WriteAll(ctx, out, map[string]manymat.AnyBatch{"a": a, "x": x}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(matfile.List(ctx, out))
	// Output: [{a f64 [2 2 2] false} {x f64 [2 2 2] false}] <nil>
}
