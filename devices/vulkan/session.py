"""One open Vulkan device. Only the worker imports this, once the loader is in its process."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ...corpus.errors import LowerdiffError
from ...corpus.launch import Launch, Outputs
from ...lowering.spirv.binary import Module, Resource
from .api import vk
from .capabilities import LACKS, Features
from .resources import Bound, Resources

_GPUS = (vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
_API_VERSION = vk.VK_MAKE_VERSION(1, 3, 0)


class Session:
    def __init__(self, lavapipe: Path, gpu: bool) -> None:
        physical = _first_device(_GPUS) if gpu else None
        if physical is None:
            os.environ["VK_ICD_FILENAMES"] = os.environ["VK_DRIVER_FILES"] = str(lavapipe)
            physical = _first_device((vk.VK_PHYSICAL_DEVICE_TYPE_CPU,))
        if physical is None:
            raise LowerdiffError(f"lavapipe does not start: remove {lavapipe.parent} and try again")
        self.name: str = vk.vkGetPhysicalDeviceProperties(physical).deviceName
        queues = vk.vkGetPhysicalDeviceQueueFamilyProperties(physical)
        family = next(i for i, q in enumerate(queues) if q.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)
        self._features = Features(physical)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])
        self.physical = physical
        self.device = vk.vkCreateDevice(
            physical,
            vk.VkDeviceCreateInfo(pNext=self._features.chain, pQueueCreateInfos=[queue]),
            None,
        )
        self.queue = vk.vkGetDeviceQueue(self.device, family, 0)
        resettable = vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT
        pool = vk.VkCommandPoolCreateInfo(flags=resettable, queueFamilyIndex=family)
        allocation = vk.VkCommandBufferAllocateInfo(
            commandPool=vk.vkCreateCommandPool(self.device, pool, None), commandBufferCount=1
        )
        self._command_buffers = vk.vkAllocateCommandBuffers(self.device, allocation)
        self.commands = self._command_buffers[0]

    def run(self, binary: bytes, launch: Launch) -> Outputs:
        module = Module(binary)
        if lacking := self._features.lacking(each[0] for each in module.declared("Capability")):
            return Outputs("unsupported", LACKS + lacking[0])
        wanted = module.resources()
        try:
            with ExitStack() as cleanup:
                vk.vkBeginCommandBuffer(self.commands, vk.VkCommandBufferBeginInfo())
                cleanup.callback(vk.vkResetCommandBuffer, self.commands, 0)
                resources = Resources(self.physical, self.device, self.commands, cleanup, launch)
                self._bind(resources, binary, launch.kernel, wanted)
                resources.barrier()
                vk.vkCmdDispatch(self.commands, launch.groups, 1, 1)
                resources.barrier()
                resources.copy_back()
                vk.vkEndCommandBuffer(self.commands)
                vk.vkQueueSubmit(
                    self.queue, 1, vk.VkSubmitInfo(pCommandBuffers=[self.commands]), None
                )
                vk.vkQueueWaitIdle(self.queue)
                return resources.outputs()
        except vk.VkErrorDeviceLost:
            os.abort()  # Nothing works on a lost device, and the next worker opens a new one.
        except (vk.VkError, vk.VkException) as error:
            return Outputs("unsupported", f"Vulkan: {type(error).__name__}")

    def _bind(
        self, resources: Resources, binary: bytes, entry: str, wanted: list[Resource]
    ) -> None:
        bound = list(zip(wanted, resources.descriptors(wanted), strict=True))
        groups = range(max((each.group for each in wanted), default=0) + 1)
        layouts = [
            _set_layout(resources, [pair for pair in bound if pair[0].group == group])
            for group in groups
        ]
        layout = resources.create("PipelineLayout", pSetLayouts=layouts)
        shader = resources.create("ShaderModule", codeSize=len(binary), pCode=binary)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=vk.VK_SHADER_STAGE_COMPUTE_BIT, module=shader, pName=entry
        )
        request = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipeline = vk.vkCreateComputePipelines(self.device, None, 1, request, None)[0]
        resources.cleanup.callback(vk.vkDestroyPipeline, self.device, pipeline, None)
        vk.vkCmdBindPipeline(self.commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
        if not bound:
            return
        sizes = [vk.VkDescriptorPoolSize(type=each.type, descriptorCount=1) for _, each in bound]
        pool = resources.create("DescriptorPool", maxSets=len(layouts), pPoolSizes=sizes)
        sets = vk.vkAllocateDescriptorSets(
            self.device, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        )
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=sets[place.group],
                dstBinding=place.binding,
                descriptorCount=1,
                descriptorType=each.type,
                pBufferInfo=each.buffer,
                pImageInfo=each.image,
            )
            for place, each in bound
        ]
        vk.vkUpdateDescriptorSets(self.device, len(writes), writes, 0, None)
        vk.vkCmdBindDescriptorSets(
            self.commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, len(layouts), sets, 0, None
        )


def _set_layout(resources: Resources, bound: list[tuple[Resource, Bound]]) -> Any:
    bindings = [
        vk.VkDescriptorSetLayoutBinding(
            binding=place.binding,
            descriptorType=each.type,
            descriptorCount=1,
            stageFlags=vk.VK_SHADER_STAGE_COMPUTE_BIT,
        )
        for place, each in bound
    ]
    return resources.create("DescriptorSetLayout", pBindings=bindings)


def _first_device(kinds: tuple[int, ...]) -> Any:
    with suppress(vk.VkError):
        application = vk.VkApplicationInfo(apiVersion=_API_VERSION)
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        for physical in vk.vkEnumeratePhysicalDevices(instance):
            properties = vk.vkGetPhysicalDeviceProperties(physical)
            if properties.deviceType in kinds and properties.apiVersion >= _API_VERSION:
                return physical
    return None
