#include "textflag.h"

// The MXCSR that the IR needs: round to nearest, subnormals kept, exceptions masked.
#define IEEE 0x1f80
// The bits of MXCSR that are modes, not sticky flags.
#define MODES 0xffc0

// func call(entry uintptr, header *simd.Header) (resume uintptr)
//
// It has a stack check, which leaves room for the return address: kernels use no other stack.
// The ABI0 wrapper restores R14 and X15.
TEXT ·call(SB), 0, $128-24
	MOVQ    entry+0(FP), AX
	MOVQ    header+8(FP), DI
	STMXCSR saved-8(SP)
	MOVL    saved-8(SP), CX
	ANDL    $MODES, CX
	CMPL    CX, $IEEE
	JNE     foreign
	CALL    AX
	MOVQ    AX, resume+16(FP)
	RET

foreign:
	MOVL    $IEEE, wanted-4(SP)
	LDMXCSR wanted-4(SP)
	CALL    AX
	LDMXCSR saved-8(SP)
	MOVQ    AX, resume+16(FP)
	RET

// func stackGuard() uintptr
TEXT ·stackGuard(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	ADDQ $16, AX // where every function's prologue finds it
	MOVQ AX, ret+0(FP)
	RET

// func cpuid(leaf uint32) [4]uint32
TEXT ·cpuid(SB), NOSPLIT, $0-24
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, ret_0+8(FP)
	MOVL BX, ret_1+12(FP)
	MOVL CX, ret_2+16(FP)
	MOVL DX, ret_3+20(FP)
	RET
