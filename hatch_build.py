"""Lets tooltax be installed from source on musl, as on Alpine Linux."""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags
from packaging.requirements import Requirement

NO_MUSL_WHEEL = ("bpe-openai", "onnxruntime")


class MuslHook(MetadataHookInterface):
    """Leaves out the dependencies that musl has no wheel for. tooltax runs without them."""

    def update(self, metadata: dict[str, Any]) -> None:
        if any(platform.startswith("musllinux") for platform in tags.platform_tags()):
            metadata["dependencies"] = [
                line
                for line in metadata["dependencies"]
                if Requirement(line).name not in NO_MUSL_WHEEL
            ]
