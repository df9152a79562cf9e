"""Builds libmanymat, with Go and make, and puts it in the package beside the extension that calls it."""

import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "bindings/c/include"
MAJOR, MINOR = re.findall(r"#define MANYMAT_VERSION_\w+ (\d+)", (INCLUDE / "manymat.h").read_text(encoding="utf-8"))


class BuildWithLibrary(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        build = Path(self.build_temp).resolve()
        subprocess.run(["make", "-C", ROOT, "library", f"BUILD={build}"], check=True)
        extension.library_dirs.append(str(build / "lib"))
        super().build_extension(extension)
        package = Path(self.get_ext_fullpath(extension.name)).parent
        shutil.copy(build / f"lib/libmanymat.so.{MAJOR}", package)
        shutil.copy(ROOT / "LICENSE", package)


setup(
    version=f"{MAJOR}.{MINOR}",
    ext_modules=[
        Extension(
            "manymat._native",
            ["native/module.c", "native/arrays.c"],
            depends=["native/arrays.h", *map(str, INCLUDE.glob("*.h"))],
            include_dirs=[str(INCLUDE)],
            libraries=["manymat"],
            runtime_library_dirs=["$ORIGIN"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
