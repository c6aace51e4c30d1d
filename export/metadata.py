"""What a model file says about itself, for someone who has nothing but that file."""

import json
from dataclasses import asdict

from edge_runtime.model.manifest import DIAL, DISPLAY, GLYPH, Manifest
from edge_runtime.vision.dial_input import RECIPE as DIAL_RECIPE
from edge_runtime.vision.glyph import BOX
from edge_runtime.vision.strip import DIGIT_HEIGHT

_INK = "The background is 0 and full ink is 255."


def preparation(manifest: Manifest) -> str:
    """Say in words how a picture becomes the network's pixels."""
    if constants := manifest.preparation:
        return (
            "The whole picture in grey (0.299 R + 0.587 G + 0.114 B, 0 to 255), stretched to 32x32 "
            f"by area averaging. With blur() a Gaussian mean of sigma {constants.sigma} over the "
            f"pixels that exist: tone = 255 * ln(1 + grey / {constants.dark}) "
            f"/ ln(1 + 255 / {constants.dark}); mean = blur(tone); detail = tone - mean; "
            f"spread = sqrt(blur(detail^2)), raised to at least {constants.least} times its "
            "average over the picture; "
            f"pixel = 128 + {constants.gain} * detail / (spread + {constants.floor}) "
            f"+ {constants.brightness} * (mean - 128), rounded and clipped to 0..255."
        )
    if manifest.kind is DIAL:
        return DIAL_RECIPE
    if manifest.kind is GLYPH:
        return (
            f"One character in 32x32 grey pixels, as in MNIST: fitted to a box of {BOX}x{BOX}, "
            f"with its centre of mass in the middle. {_INK}"
        )
    if manifest.kind is DISPLAY:
        return (
            "One upright row of a display's digits, 32 grey pixels high and 32 or more wide. "
            "The background is 0 and a full stroke is 255, whether the display is lit or dark."
        )
    return (
        "One upright word, 32 grey pixels high and 32 or more wide, with digits about "
        f"{DIGIT_HEIGHT} pixels high in the middle rows and half a window of paper at each end. {_INK}"
    )


def metadata(manifest: Manifest) -> dict[str, str]:
    """Return the entries of the ONNX and TFLite files. Each value is JSON."""
    constants = asdict(manifest.confidence)
    entries = {
        "labels": manifest.outputs,
        "input": {
            "kind": manifest.input,
            "preparation": preparation(manifest),
            "tensor": "int8 [N, 32, W, 1]: pixel - 128",
            **(asdict(manifest.preparation) if manifest.preparation else {}),
        },
        "output": {
            "tensor": "[N, 1, (W - 28) // 4, labels]: distances. The smallest wins.",
            "silent": manifest.silent,
            **{key: constants[key] for key in ("temperature", "rubbish", "sure")},
        },
    }
    return {key: json.dumps(value, ensure_ascii=False) for key, value in entries.items()}
