"""Programs that only tests need. One that is not on PATH is fetched into the cache."""

import shlex
import shutil

from lowerdiff.lowering.managed import Component

# The machine's own C library must be the one that is loaded.
_KEPT_FROM_LOADER = ("libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1")


def chromium():
    command = 'FONTCONFIG_SYSROOT="$root" exec "$root/usr/lib/chromium/chromium" "$@"'
    return _tool("chromium", ["chromium", "fonts-dejavu-core"], command)


def cxx():
    return _tool("g++", ["g++"], 'PATH="$root/usr/bin:$PATH" exec g++ --sysroot="$root" "$@"')


def sqop():
    return _tool("sqop", ["sqop"], 'exec "$root/usr/bin/sqop" "$@"')


def _tool(name, packages, command):
    def fill(archive, root):
        archive.unpack(archive.closure(packages, "*"), root)
        folders = [*root.glob("lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu")]
        (root / "loaded").mkdir()
        for library in (each for folder in folders for each in folder.rglob("*.so*")):
            link = root / "loaded" / library.name
            if library.name not in _KEPT_FROM_LOADER and not link.is_symlink():
                link.symlink_to(library)
        (root / "start").write_text(
            f"#!/bin/sh\nroot={shlex.quote(str(root))}\n"
            f'export LD_LIBRARY_PATH="$root/loaded"\n{command}\n'
        )
        (root / "start").chmod(0o755)

    return shutil.which(name) or str(Component(name, None, fill).install() / "start")
