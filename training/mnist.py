"""MNIST, downloaded once, checked and cached."""

import hashlib
import http.client
import logging
import os
import urllib.request
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from lenet5_common.atomic import write_file

MIRROR = "https://storage.googleapis.com/cvdf-datasets/mnist/"
MD5 = {
    "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
}


def cached_mnist() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lenet5-edge/mnist"
    folder.mkdir(parents=True, exist_ok=True)
    for name, expected in MD5.items():
        if (folder / name).exists() and _md5((folder / name).read_bytes()) == expected:
            continue
        logging.getLogger("lenet5").info("Downloading %s", MIRROR + name)
        try:
            with urllib.request.urlopen(MIRROR + name, timeout=60) as response:
                content = response.read()
            if _md5(content) != expected:
                raise OSError("it fails its checksum")
        except (OSError, http.client.HTTPException) as error:
            raise Lenet5Error(
                f"Could not download {MIRROR + name}: {error}. Try again, or give --data."
            ) from error
        write_file(folder / name, content)
    return folder


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
