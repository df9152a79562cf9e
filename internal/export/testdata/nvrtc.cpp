// Compiles a file with NVRTC, with the options that follow its name. It prints the log, and fails on an error.
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  static char source[1 << 16];
  FILE* file = fopen(argv[1], "r");
  nvrtcProgram program;
  if (!file || !fread(source, 1, sizeof source - 1, file)) return 2;
  if (nvrtcCreateProgram(&program, source, argv[1], 0, nullptr, nullptr) != NVRTC_SUCCESS) return 2;
  const nvrtcResult result = nvrtcCompileProgram(program, argc - 2, argv + 2);
  size_t size;
  nvrtcGetProgramLogSize(program, &size);
  char* log = static_cast<char*>(malloc(size));
  nvrtcGetProgramLog(program, log);
  fputs(log, stdout);
  return result != NVRTC_SUCCESS;
}
