"""The run oracle: one launch of one module, on each path that compiled it.

Vulkan's driver and LLVM have faults of their own, so no single opinion convicts a path. A binary
is wrong if the driver and the interpreter both find it to differ from the reference. Native code is
wrong if it differs from a reference that the driver agrees with. The *reference* is the tree's
expected outputs where there are some, and else the `direct` binary.
"""

from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from ...corpus.launch import Launch, Outputs
from ...corpus.verdict import Symptom
from ...devices.spirv.interpreter import interpret
from ...devices.vulkan import Vulkan
from ...devices.vulkan.capabilities import undeclared
from ...lowering.spirv.paths import PathName
from ...lowering.spirv.validator import VULKAN, validate
from ..outputs import SIGNATURE, difference

DRIVER_DEVIATES = "Vulkan's outputs differ from what the binary specifies"


class Trial:
    def __init__(
        self,
        device: Vulkan,
        validator: str,
        launch: Launch,
        entry: str,
        shaders: Mapping[PathName, bytes],
        expected: Outputs | None,
    ) -> None:
        """`shaders` are valid for Vulkan, and have `direct` among them."""
        self.launch = launch
        self.agreed: set[PathName] = set()
        """The paths whose outputs are those of the reference."""
        self.compared = False
        """Whether any path's outputs were held against the reference."""
        self.doubts: set[str] = set()
        self._device, self._shaders, self._expected = device, shaders, expected
        self._validator = validator
        self._dispatch = replace(launch, kernel=entry)
        self._outputs: dict[bytes, Outputs] = {}

    @cached_property
    def meaning(self) -> Outputs:
        """The reference, worked out without the driver."""
        return self._expected or interpret(self._shaders["direct"], self._dispatch)

    def on_vulkan(self, path: PathName) -> Outputs:
        binary = self._shaders[path]
        if binary not in self._outputs:
            self._outputs[binary] = self._run(binary)
        return self._outputs[binary]

    def _run(self, binary: bytes) -> Outputs:
        outputs = self._device.run(binary, self._dispatch)
        # Modules often declare more than they use, and the validator can tell.
        plainer = undeclared(binary, outputs.reason)
        if plainer and plainer != binary and not validate(self._validator, {0: plainer}, VULKAN):
            return self._run(plainer)
        return outputs

    def judge_binary(self, path: PathName) -> Symptom | None:
        if path == "direct" and not self._expected:
            return None
        reference = self._expected or self.on_vulkan("direct")
        actual = self.on_vulkan(path)
        if reference.status != "ok" or actual.status == "unsupported":
            self.doubts.add(f"Vulkan cannot run it: {reference.reason or actual.reason}")
            return None
        self.compared = True
        if not self._differ(reference, actual):
            self.agreed.add(path)
            return None
        reading = interpret(self._shaders[path], self._dispatch)
        if self.meaning.status != "ok" or reading.status == "unsupported":
            self.doubts.add(f"outputs differ, but {self.meaning.reason or reading.reason}")
        elif not self._differ(self.meaning, reading):
            self.doubts.add(DRIVER_DEVIATES)
        else:
            return self._symptom(path, reference, actual)
        return None

    def judge_native(self, actual: Outputs) -> Symptom | None:
        if actual.status == "unsupported":
            self.doubts.add(actual.reason)
            return None
        reference = self._expected or self.on_vulkan("direct")
        self.compared |= reference.status == "ok"
        if reference.status != "ok":
            return None
        if not self._differ(reference, actual):
            self.agreed.add("llvm")
            return None
        if self.meaning.status != "ok":
            self.doubts.add(f"outputs differ, but {self.meaning.reason}")
        elif self._differ(self.meaning, self.on_vulkan("direct")):
            self.doubts.add(DRIVER_DEVIATES)
        else:
            return self._symptom("llvm", reference, actual)
        return None

    def _differ(self, one: Outputs, other: Outputs) -> bool:
        return difference(self.launch, {"one": one, "other": other}) is not None

    def _symptom(self, path: PathName, reference: Outputs, actual: Outputs) -> Symptom:
        outputs = {"expected" if self._expected else "direct": reference, path: actual}
        return Symptom(
            kind="miscompile",
            side=path,
            oracle="run",
            signature=SIGNATURE,
            names_cause=False,
            detail=difference(self.launch, outputs) or "",
            function=self.launch.kernel,
            launch=self.launch,
            outputs=outputs,
        )
