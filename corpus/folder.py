"""One finding as a folder of plain files, and a corpus as any folder that holds some.

    finding.json    the record: format version, cause, symptom, options, compiler, commands
    repro.hip       the source (repro.mlir for SPIR-V)
    inputs.json     the launches, where there are any
    outputs.json    what each side gave for the launch that fails
    classic.ll ...  each path's IR

An *entry* is a finding as far as its record tells, which is enough to list and to match it.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from .case import Case, FamilyName
from .errors import LowerdiffError
from .files import FORMAT, Name, create, decode, decode_versioned, encode, read_text
from .finding import Cause, Finding
from .launch import Launch, Outputs
from .migration import migrate_finding
from .verdict import Symptom

RECORD = "finding.json"
_INPUTS = "inputs.json"
_OUTPUTS = "outputs.json"
_IR_SUFFIXES: dict[FamilyName, str] = {"hip": ".ll", "spirv": ".txt"}

Files = Mapping[str, str]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int
    id: Name
    cause: Cause
    symptom: Symptom
    """Without its launch and outputs."""
    case: Case
    """Without its source, launches and expected outputs."""
    compiler: str
    device: str = ""
    reduced: bool = False
    commands: dict[str, list[str]] = {}
    ir: dict[str, Name] = {}
    """The file that holds each path's IR."""
    extras: tuple[Name, ...] = ()
    has_inputs: bool = False
    has_outputs: bool = False

    @property
    def repro_name(self) -> str:
        return "repro" + self.case.suffix


class _Inputs(Struct, omit_defaults=True):
    launches: tuple[Launch, ...] = ()
    expected: tuple[Outputs, ...] = ()
    failing: Annotated[int, Meta(ge=0)] | Launch | None = None
    """The symptom's launch, or its place among `launches`."""


class Entry(Struct, frozen=True):
    folder: Path
    record: Record

    @property
    def id(self) -> str:
        return self.record.id

    def source(self) -> str:
        path = self.folder / self.record.repro_name
        if not (source := read_text(path)).strip():
            raise LowerdiffError(f"{path} is damaged: it is empty")
        return source

    def load(self) -> Finding:
        record = self.record
        inputs, outputs = _Inputs(), {}
        if record.has_inputs:
            inputs = decode(read_text(path := self.folder / _INPUTS), _Inputs, path)
        if record.has_outputs:
            outputs = decode(read_text(path := self.folder / _OUTPUTS), dict[str, Outputs], path)
        failing = inputs.failing
        if isinstance(failing, int):
            if failing >= len(inputs.launches):
                raise LowerdiffError(f"{self.folder / _INPUTS} is damaged: no launch {failing}")
            failing = inputs.launches[failing]
        return Finding(
            id=record.id,
            cause=record.cause,
            symptom=replace(record.symptom, launch=failing, outputs=outputs),
            case=replace(
                record.case,
                source=self.source(),
                launches=inputs.launches,
                expected=inputs.expected,
            ),
            compiler=record.compiler,
            device=record.device,
            reduced=record.reduced,
            commands=record.commands,
            ir={name: read_text(self.folder / file) for name, file in record.ir.items()},
            extras={name: read_text(self.folder / name) for name in record.extras},
        )


def read_entry(folder: Path) -> Entry:
    path = folder / RECORD
    return Entry(folder, decode_versioned(read_text(path), Record, path, migrate_finding))


def read_finding(folder: Path) -> Finding:
    if not os.path.lexists(folder / RECORD):
        raise LowerdiffError(f"{folder} is not a finding's folder: it has no {RECORD}")
    return read_entry(folder).load()


def read_corpus(folder: Path) -> list[Entry]:
    """The finding in a folder, or all those at any depth below it. Links are not followed."""
    if not folder.is_dir():
        raise LowerdiffError(f"{folder} is not a folder")
    return [read_entry(found) for found in _finding_folders(folder)]


def _finding_folders(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise LowerdiffError(f"cannot read {error.filename}: {error.strerror}")

    for folder, subfolders, files in os.walk(root, onerror=refuse):
        # One that has lost its record is damaged, and must not drop out of the corpus unseen.
        if RECORD in files or (files and Path(folder).parent.name == "findings"):
            subfolders.clear()
            yield Path(folder)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))


def to_files(finding: Finding) -> Files:
    case, symptom = finding.case, finding.symptom
    failing = symptom.launch
    if failing is not None and failing in case.launches:
        failing = case.launches.index(failing)
    inputs = _Inputs(case.launches, case.expected, failing)
    suffix = _IR_SUFFIXES[case.family]
    record = Record(
        format=FORMAT,
        id=finding.id,
        cause=finding.cause,
        symptom=replace(symptom, launch=None, outputs={}),
        case=replace(case, source="", launches=(), expected=()),
        compiler=finding.compiler,
        device=finding.device,
        reduced=finding.reduced,
        commands=finding.commands,
        ir={name: re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") + suffix for name in finding.ir},
        extras=tuple(finding.extras),
        has_inputs=inputs != _Inputs(),
        has_outputs=bool(symptom.outputs),
    )
    files = finding.extras | {RECORD: encode(record), record.repro_name: case.source}
    if record.has_inputs:
        files[_INPUTS] = encode(inputs)
    if record.has_outputs:
        files[_OUTPUTS] = encode(symptom.outputs)
    return files | {record.ir[name]: text for name, text in finding.ir.items()}


def write_files(folder: Path, files: Files, *, sync: bool) -> None:
    for name, text in files.items():
        create(folder / name, text, sync=sync)
