"""Adds one step to the build: protoc makes the _pb2 modules and their type stubs."""

import shutil
import subprocess

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithProtoc(build_py):
    def run(self) -> None:
        if shutil.which("protoc") is None:
            raise SystemExit("Building puzzled needs protoc 3.21 or later: "
                             "install protobuf-compiler, or a wheel that was built elsewhere.")
        super().run()
        out = "src" if getattr(self, "editable_mode", False) else self.build_lib
        subprocess.run(["protoc", "-Isrc", f"--python_out={out}", f"--pyi_out={out}",
                        "puzzled/v1/puzzled.proto", "puzzled/_skim.proto"], check=True)


setup(cmdclass={"build_py": BuildWithProtoc})
