"""Container images, as the members of an archive or a directory."""

import hashlib
import json
from typing import Any, Sequence

from .archives import Member, Members, tar


def oci_layout(layers: Sequence[Members]) -> dict[str, Member]:
    """Its index leads, past an attestation and a platform that was not pulled, to one image."""
    members: dict[str, Member] = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def store(content: Any, **more: Any) -> Any:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        name = hashlib.sha256(data).hexdigest()
        members[f"blobs/sha256/{name}"] = data
        return {"digest": f"sha256:{name}", "size": len(data), **more}

    image = store({"layers": [store(tar(layer, ["gz", "zst"][i % 2])) for i, layer in enumerate(layers)]})
    attestation = store({"layers": [store({"statement": 1})]}, platform={"os": "unknown"})
    index = store({"manifests": [attestation, {"digest": "sha256:" + "0" * 64}, image]})
    members["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [index]}).encode()
    return members


def docker_save(layers: Sequence[Members]) -> dict[str, Member]:
    """As Docker before 25 writes it. The layers' names and places say nothing of their order."""
    names = [f"{len(layers) - i:064x}/layer.tar" for i in range(len(layers))]
    members: dict[str, Member] = dict(sorted(zip(names, map(tar, layers))))
    members["manifest.json"] = json.dumps([{"RepoTags": ["app:1"], "Layers": names}]).encode()
    return members
