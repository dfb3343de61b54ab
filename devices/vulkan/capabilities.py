"""Which SPIR-V capabilities a device has. A driver does not check, and may do anything without."""

import struct
from collections.abc import Iterable
from typing import Any

lazy from .api import vk

LACKS = "the device lacks the capability "

# From the table of capabilities in Vulkan's appendix on SPIR-V, for version 1.3.
_ALWAYS = {0, 1, 40, 43, 44, 46, 47, 49, 50, 51, 55, 56, 4437, 5301}
_SUBGROUPS = range(61, 69)
"""GroupNonUniform and its kin, in the order of the bits of `subgroupSupportedOperations`."""
OPTIONAL = {
    2: ("Geometry", "geometryShader"),
    3: ("Tessellation", "tessellationShader"),
    9: ("Float16", "shaderFloat16"),
    10: ("Float64", "shaderFloat64"),
    11: ("Int64", "shaderInt64"),
    12: ("Int64Atomics", "shaderBufferInt64Atomics"),
    22: ("Int16", "shaderInt16"),
    25: ("ImageGatherExtended", "shaderImageGatherExtended"),
    27: ("StorageImageMultisample", "shaderStorageImageMultisample"),
    28: ("UniformBufferArrayDynamicIndexing", "shaderUniformBufferArrayDynamicIndexing"),
    29: ("SampledImageArrayDynamicIndexing", "shaderSampledImageArrayDynamicIndexing"),
    30: ("StorageBufferArrayDynamicIndexing", "shaderStorageBufferArrayDynamicIndexing"),
    31: ("StorageImageArrayDynamicIndexing", "shaderStorageImageArrayDynamicIndexing"),
    34: ("ImageCubeArray", "imageCubeArray"),
    39: ("Int8", "shaderInt8"),
    41: ("SparseResidency", "shaderResourceResidency"),
    42: ("MinLod", "shaderResourceMinLod"),
    45: ("SampledCubeArray", "imageCubeArray"),
    48: ("ImageMSArray", "shaderStorageImageMultisample"),
    4433: ("StorageBuffer16BitAccess", "storageBuffer16BitAccess"),
    4434: ("UniformAndStorageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"),
    4441: ("VariablePointersStorageBuffer", "variablePointersStorageBuffer"),
    4442: ("VariablePointers", "variablePointers"),
    4448: ("StorageBuffer8BitAccess", "storageBuffer8BitAccess"),
    4449: ("UniformAndStorageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess"),
    5345: ("VulkanMemoryModel", "vulkanMemoryModel"),
    5346: ("VulkanMemoryModelDeviceScope", "vulkanMemoryModelDeviceScope"),
}
"""Each capability's name, and the feature that it needs."""


class Features:
    def __init__(self, physical: Any) -> None:
        # Asking for the features fills the chain in, and handing it back turns them all on.
        older = vk.VkPhysicalDeviceVulkan11Features()
        newer = vk.VkPhysicalDeviceVulkan12Features(pNext=older)
        self.chain = vk.VkPhysicalDeviceFeatures2(pNext=newer)
        vk.vkGetPhysicalDeviceFeatures2(physical, self.chain)
        self._groups = (self.chain.features, older, newer)
        properties = vk.VkPhysicalDeviceVulkan11Properties()
        vk.vkGetPhysicalDeviceProperties2(
            physical, vk.VkPhysicalDeviceProperties2(pNext=properties)
        )
        self._subgroup_operations: int = properties.subgroupSupportedOperations

    def lacking(self, capabilities: Iterable[int]) -> list[str]:
        """Any that is not in our tables counts too, such as one that needs an extension."""
        return [
            OPTIONAL[each][0] if each in OPTIONAL else f"number {each}"
            for each in capabilities
            if not self._has(each)
        ]

    def _has(self, capability: int) -> bool:
        if capability in OPTIONAL:
            return any(getattr(group, OPTIONAL[capability][1], 0) for group in self._groups)
        if capability in _SUBGROUPS:
            return bool(self._subgroup_operations >> _SUBGROUPS.index(capability) & 1)
        return capability in _ALWAYS


def undeclared(binary: bytes, refusal: str) -> bytes | None:
    """The binary without the capability that a device refused it for, if it was for one."""
    for number, (name, _) in OPTIONAL.items():
        if refusal == LACKS + name:
            return binary.replace(struct.pack("<HHI", 17, 2, number), b"", 1)
    return None
