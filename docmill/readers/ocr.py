"""Finds and reads the lines of text in a picture, on one core, with the models that come in rapidocr's wheel.

The models are run directly: rapidocr's own pipeline looks for lines at a fixed size, pads them into batches and turns
each by a classifier that garbles upright ones.
"""

import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime
from PIL import Image

from docmill.records import Box

Pixels = np.ndarray[Any, Any]

FIRST_LOOK = 700_000
"""Pixels at which lines are looked for. It is enough for a page of ordinary print."""
CLOSEST_LOOK = 6_000_000
THINNEST = 4.5
"""Where the detector's marks are thinner than this many pixels, neighbouring lines run together."""
LINE_HEIGHT = 48
"""What the recognizer was trained on."""
LEGIBLE = 0.6


class Mark(NamedTuple):
    """Where a line is: its centre, its size along and across the text, and its direction in degrees clockwise."""

    x: float
    y: float
    length: float
    height: float
    angle: float


class Reading(NamedTuple):
    lines: list[tuple[str, Box]]
    """In pixels, as they would lie if the picture were turned about its centre until they are level."""
    angle: float
    """How far clockwise the text is turned."""
    illegible: float
    """Roughly how many characters were seen but could not be read."""


def recognize(image: Image.Image, known: Sequence[Box] = ()) -> Reading:
    """Reads Chinese, English and other languages in Latin letters. Lines inside a `known` box are passed over."""
    pixels = np.asarray(image.convert("RGB"))[:, :, ::-1].copy()
    marks = [m for m in _detect(pixels) if not any(b[0] <= m.x <= b[2] and b[1] <= m.y <= b[3] for b in known)]
    if not marks:
        return Reading([], 0, 0)
    angle = _direction(pixels, marks)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    lines, lost = [], 0.0
    for mark in marks:
        off = (mark.angle - angle + 90) % 180 - 90
        if abs(off) < 45:
            ways = [mark._replace(angle=angle + off)]
        elif mark.length < 2.5 * mark.height:  # a lone character is higher than it is wide
            ways = [mark._replace(length=mark.height, height=mark.length, angle=angle)]
        else:
            ways = [mark._replace(angle=angle + 90 + turn) for turn in (0, 180)]
        sureness, text = max(_read(pixels, way) for way in ways)
        # Of a script that it does not know, the recognizer reads a few lookalike letters and passes over the rest.
        room = ways[0].length / ways[0].height
        sparse = room > 5 and len(text.encode()) < room
        lost += 2 * room if sparse or (sureness < LEGIBLE and room > 4) else 0
        if sureness < (0.9 if sparse else LEGIBLE):
            continue
        dx, dy = mark.x - image.width / 2, mark.y - image.height / 2
        x, y = image.width / 2 + dx * cos + dy * sin, image.height / 2 - dx * sin + dy * cos
        half, rise = (mark.length / 2, mark.height / 2)[:: 1 if abs(off) < 45 else -1]
        lines.append((text, (x - half, y - rise, x + half, y + rise)))
    return Reading(lines, angle, lost)


@cache
def _model(job: str) -> onnxruntime.InferenceSession:
    cv2.setNumThreads(1)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # every input has another shape
    path = files("rapidocr") / "models" / f"PP-OCRv6_{job}_small.onnx"
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    return ["", *_model("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(job: str, pixels: Pixels) -> Any:
    batch = pixels.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
    return _model(job).run(None, {"x": batch})[0][0]


def _detect(pixels: Pixels, area: float = FIRST_LOOK) -> list[Mark]:
    height, width = pixels.shape[:2]
    scale = min(math.sqrt(area / (height * width)), math.sqrt(area / FIRST_LOOK), 2)
    small = cv2.resize(pixels, (math.ceil(width * scale), math.ceil(height * scale)), interpolation=cv2.INTER_AREA)
    padded = cv2.copyMakeBorder(small, 0, -small.shape[0] % 32, 0, -small.shape[1] % 32, cv2.BORDER_REPLICATE)
    likely = _run("det", padded)[0]
    marks, thickness = [], []
    # Closing mends a line whose mark has a crack, which would be read as two overlapping lines.
    mask = cv2.morphologyEx((likely > 0.3).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (length, across), angle = cv2.minAreaRect(contour)
        left, top, wide, high = cv2.boundingRect(contour)
        if likely[top : top + high, left : left + wide].max() < 0.6:
            continue
        if across > length:
            length, across, angle = across, length, angle + 90
        length, across = length + 1, across + 1
        thickness.append(across)
        # The detector marks only the core of a line, shrunk by a share of its area over its perimeter.
        grow = 1.5 * length * across / (length + across)
        length, across = length + 1.5 * grow, across + grow
        marks.append(Mark((x + 0.5) / scale, (y + 0.5) / scale, length / scale, across / scale, angle))
    too_small = np.median(thickness) < THINNEST if thickness else scale < 0.25
    if too_small and scale < 2 and area < CLOSEST_LOOK:
        return _detect(pixels, area * 2.2)
    return marks


def _direction(pixels: Pixels, marks: list[Mark]) -> float:
    """The longest lines give the slant. Which end they start at shows in how well a few of them read."""
    longest = sorted(marks, key=lambda mark: -mark.length / mark.height)[:15]
    if longest[0].length < 2 * longest[0].height:
        return 0
    slants = sorted(((mark.angle + 45) % 180 - 45, mark) for mark in longest if mark.length >= 2 * mark.height)
    middle = len(slants) // 2
    samples = [mark._replace(angle=a, length=min(mark.length, 10 * mark.height)) for a, mark in slants[middle:][:3]]
    scores = [sum(_read(pixels, m._replace(angle=m.angle + turn))[0] for m in samples) for turn in (0, 180)]
    # Few pages are upside down, so it takes a clear difference.
    return slants[middle][0] + 180 * (scores[1] > 1.03 * scores[0])


def _read(pixels: Pixels, mark: Mark) -> tuple[float, str]:
    """How sure the recognizer is, and the text."""
    turn = cv2.getRotationMatrix2D((mark.x, mark.y), mark.angle, 1)
    turn = turn + np.array([[0, 0, mark.length / 2 - mark.x], [0, 0, mark.height / 2 - mark.y]])
    size = math.ceil(mark.length), math.ceil(mark.height)
    strip = cv2.warpAffine(pixels, turn, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    width = min(max(16, round(LINE_HEIGHT * mark.length / mark.height)), 12_000)
    odds = _run("rec", cv2.resize(strip, (width, LINE_HEIGHT)))
    codes = odds.argmax(axis=1)
    steps = np.flatnonzero((codes != 0) & (np.diff(codes, prepend=0) != 0))
    text = "".join(_alphabet()[code] for code in codes[steps]).strip()
    return (float(odds[steps, codes[steps]].mean()) if text else 0), text
