"""Write what the guest's cameras show: two pictures, in each pixel format, and their numbers."""

import os
import sys
from pathlib import Path

import cv2
import numpy as np

# Two clear development photos, and what they say. Without them, composed pages say the same.
PHOTOS = {"first": ("106.jpg", "2427"), "second": ("023.jpg", "456")}
CHECKOUT = Path(__file__).parents[3]


def picture(file, number):
    if shared := os.environ.get("LENET5_SHARED"):
        print(f"The camera shows the photo {file}.")
        return cv2.imdecode(np.fromfile(Path(shared, "data/photos", file), np.uint8), 1)
    print("The camera shows a composed page: LENET5_SHARED does not name the real photos.")
    sys.path.append(str(CHECKOUT))
    from demo.pages import page

    return cv2.cvtColor(page(number, height=80, shape=(480, 640)), cv2.COLOR_GRAY2BGR)


def framed(colour, width, height):
    """Cut out the middle, as a camera of that shape would see it."""
    zoom = max(width / colour.shape[1], height / colour.shape[0])
    colour = cv2.resize(colour, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    top, left = (colour.shape[0] - height) // 2, (colour.shape[1] - width) // 2
    return colour[top : top + height, left : left + width]


def yuyv(colour):
    """Brightness runs from 16 to 235, and two pixels share their colour."""
    y, v, u = cv2.split(cv2.cvtColor(colour, cv2.COLOR_BGR2YCrCb))
    chroma = np.stack([u[:, ::2], v[:, ::2]], -1).reshape(y.shape)
    return np.dstack([16 + y * (219 / 255), chroma]).round().astype(np.uint8)


for name, (file, number) in PHOTOS.items():
    folder, colour = Path(sys.argv[1], name), picture(file, number)
    folder.mkdir(parents=True)
    (folder / "number").write_text(number)
    yuyv(framed(colour, 640, 480)).tofile(folder / "YUYV")
    cv2.imencode(".jpg", framed(colour, 640, 480))[1].tofile(folder / "MJPG")
    framed(colour, 720, 576).tofile(folder / "BGR3")
