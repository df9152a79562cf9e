// Generate writes the parts of the bindings that follow from the table of operations. Run it in the module's root:
//
//	go run ./bindings/internal/generate
package main

import (
	"bytes"
	"embed"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/manymat/manymat/bindings/internal/foreign"
)

// file is one generated file.
type file struct {
	path     string // from the module's root
	template string
	data     any
}

func files() []file {
	return append([]file{
		{"bindings/c/include/manymat_operations.h", "operations.h.tmpl", table()},
		{"bindings/c/include/manymat_lapack.h", "lapack.h.tmpl", lapack()},
		{"bindings/c/lapack.c", "lapack.c.tmpl", lapack()},
		{"bindings/c/lapack.go", "lapack.go.tmpl", lapack()},
		{"bindings/fortran/manymat_interfaces.inc", "fortran_interfaces.tmpl", fortran()},
		{"bindings/fortran/manymat_procedures.inc", "fortran_procedures.tmpl", fortran()},
		{"bindings/python/src/manymat/_table.py", "table.py.tmpl", table()},
		{"bindings/python/src/manymat/__init__.pyi", "signatures.pyi.tmpl", nil},
	}, matlabFiles()...)
}

//go:embed templates
var sources embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"upper":         strings.ToUpper,
	"join":          strings.Join,
	"flagsOf":       foreign.FlagsOf,
	"fill":          fill,
	"replace":       strings.ReplaceAll,
	"contains":      strings.Contains,
	"ascii":         ascii,
	"operand":       describeOperand,
	"allInputs":     allInputs,
	"allOutputs":    allOutputs,
	"list":          func(items ...string) []string { return items },
	"pythonOperand": pythonOperand,
	"overloads":     overloads,
}).ParseFS(sources, "templates/*.tmpl"))

func (f file) content() ([]byte, error) {
	var text bytes.Buffer
	err := templates.ExecuteTemplate(&text, f.template, f.data)
	return text.Bytes(), err
}

func (f file) write() error {
	content, err := f.content()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(f.path, content, 0o644)
}

func main() {
	if _, err := os.Stat("bindings/internal/generate"); err != nil {
		log.Fatal("run this in the module's root: ", err)
	}
	for _, f := range files() {
		if err := f.write(); err != nil {
			log.Fatal(err)
		}
	}
}
