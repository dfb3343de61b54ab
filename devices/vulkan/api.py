"""The Vulkan binding, which is generated code without types."""

from importlib import import_module
from typing import Any

vk: Any = import_module("vulkan")
