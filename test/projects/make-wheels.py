"""Packs each package that this Python has installed into a wheel, in the folder that the argument names.

The packages must be pure Python.
"""

import sys
from importlib.metadata import distributions
from pathlib import Path
from zipfile import ZipFile


def files_of(package):
    if package.read_text("RECORD"):
        return [file.locate() for file in package.files if ".." not in file.parts]
    # An egg, which setuptools is installed as, lists only its top folders.
    tops = package.read_text("top_level.txt").split()
    return [path for top in tops for path in package.locate_file(top).rglob("*")]


def pack(package, folder):
    name = f"{package.name.replace('-', '_')}-{package.version}"
    site = package.locate_file("")
    metadata = {
        "METADATA": package.read_text("METADATA") or package.read_text("PKG-INFO"),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": package.read_text("entry_points.txt") or "",
        "RECORD": "",
    }
    with ZipFile(folder / f"{name}-py3-none-any.whl", "w", strict_timestamps=False) as wheel:
        for path in files_of(package):
            inside = path.relative_to(site)
            if path.is_file() and path.suffix != ".pyc" and not inside.parts[0].endswith(".dist-info"):
                wheel.write(path, inside)
        for file, text in metadata.items():
            wheel.writestr(f"{name}.dist-info/{file}", text)


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for package in distributions():
    pack(package, folder)
