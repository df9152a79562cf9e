package cuda

import (
	"fmt"
	"runtime"

	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/ir"
)

// Compile writes PTX on the caller's thread, but gives it to the driver on a single one. The driver takes kernels one by
// one anyway, and glibc keeps what its compiler has freed for each thread that ran it: gigabytes, among dozens of threads.
func (g *gpu) Compile(p *ir.Program) (k *Kernel, err error) {
	if err := g.properties.Check(p); err != nil {
		return nil, err
	}
	source, err := ptx.Generate(p, g.properties.SM)
	if err != nil {
		return nil, err
	}
	if source, err = assemble(source, g.properties.SM); err != nil {
		return nil, err
	}
	g.compiler.run(func() { k, err = g.loadKernel(p, source) })
	return k, err
}

// loadKernel gives the driver the PTX or the machine code of p.
func (g *gpu) loadKernel(p *ir.Program, source string) (*Kernel, error) {
	image, entry, log := cString(source), cString(ptx.Entry), newText(16<<10)
	defer runtime.KeepAlive(image)
	defer runtime.KeepAlive(entry)
	defer runtime.KeepAlive(log)
	defer g.besideCapture()()

	f := g.frame()
	defer f.release()
	f.jitOptions = [...]int32{jitErrorLogBuffer, jitErrorLogBufferSize}
	f.jitValues = [...]uintptr{address(&log[0]), uintptr(len(log))}
	err := g.do(f, cuModuleLoadDataEx, address(&f.handle), address(&image[0]),
		uintptr(len(f.jitOptions)), address(&f.jitOptions), address(&f.jitValues))
	if text := goString(log); err != nil && text != "" {
		return nil, fmt.Errorf("%w: %s", err, text)
	} else if err != nil {
		return nil, err
	}
	k := &Kernel{Module: f.handle, Lanes: p.Lanes, Items: p.Items, dynamicSharedBytes: ptx.DynamicSharedBytes(p)}
	if err = g.do(f, cuModuleGetFunction, address(&f.handle), k.Module, address(&entry[0])); err == nil {
		k.Function = f.handle
		err = g.do(f, cuFuncGetAttribute, address(&f.number), funcNumRegs, k.Function)
		k.Registers = int(f.number)
	}
	if err == nil {
		err = g.do(f, cuFuncGetAttribute, address(&f.number), funcLocalSizeBytes, k.Function)
		k.LocalBytes = int(f.number)
	}
	if err == nil && k.dynamicSharedBytes > 0 {
		err = g.do(f, cuFuncSetAttribute, k.Function, funcMaxDynamicSharedBytes, uintptr(k.dynamicSharedBytes))
	}
	if err != nil {
		_ = g.Unload(k) // The first error says more.
		return nil, err
	}
	return k, nil
}

func (g *gpu) Unload(k *Kernel) error {
	defer g.besideCapture()()
	return g.command(cuModuleUnload, k.Module)
}

// thread is a thread of the system that runs functions in turn. It lasts as long as the process.
type thread chan<- func()

func newThread() thread {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
}

// run returns when f has run.
func (t thread) run(f func()) {
	done := make(chan struct{})
	t <- func() {
		f()
		close(done)
	}
	<-done
}
