#include "textflag.h"

// The options of a barrier.
#define INNER_SHAREABLE $11
#define SYSTEM $15

// func call(entry uintptr, header *simd.Header) (resume uintptr)
//
// It has a stack check, and kernels use no stack. An FPCR of 0 is what the IR needs: round to nearest,
// subnormals kept, exceptions masked.
TEXT ·call(SB), 0, $16-24
	MOVD entry+0(FP), R1
	MOVD header+8(FP), R0
	ISB  SYSTEM // another core may have written the code
	MRS  FPCR, R2
	CBNZ R2, foreign
	CALL (R1)
	MOVD R0, resume+16(FP)
	RET

foreign:
	MOVD R2, saved-8(SP)
	MSR  ZR, FPCR
	CALL (R1)
	MOVD saved-8(SP), R2
	MSR  R2, FPCR
	MOVD R0, resume+16(FP)
	RET

// func stackGuard() uintptr
TEXT ·stackGuard(SB), NOSPLIT, $0-8
	ADD  $16, g, R0 // where every function's prologue finds it
	MOVD R0, ret+0(FP)
	RET

// func cacheType() uint64
TEXT ·cacheType(SB), NOSPLIT, $0-8
	MRS  CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func flush(start, end, line uintptr)
TEXT ·flush(SB), NOSPLIT, $0-24
	MOVD start+0(FP), R0
	MOVD end+8(FP), R1
	MOVD line+16(FP), R2
	MOVD R0, R3

data:
	DC  CVAU, R3
	ADD R2, R3
	CMP R1, R3
	BLO data
	DSB INNER_SHAREABLE

instructions:
	WORD $0xd50b7520 // IC IVAU, R0, which Go's assembler lacks
	ADD  R2, R0
	CMP  R1, R0
	BLO  instructions
	DSB  INNER_SHAREABLE
	RET
