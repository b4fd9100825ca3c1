"""Quality and speed of finding edited photographs, beside two global hashes."""

import csv
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import RETOLD, once

PEERS = [sys.executable, Path(__file__).with_name("picture_peers.py")]


def _write(path, twist, folder):
    """Twisted, a photograph stands in for another one, with the same kind of detail."""
    import cv2
    import numpy as np
    from picture_edits import write_edits
    from PIL import Image

    pixels = np.asarray(Image.open(path).convert("RGB"))
    if twist:
        rng, (y, x) = np.random.default_rng(twist), np.indices(pixels.shape[:2])
        shifts = [
            rng.uniform(0, 999) + 45 * np.sin(axis / rng.uniform(35, 50) + twist) for axis in (y, x)
        ]
        maps = (
            (axis + shift).astype(np.float32) for axis, shift in zip((x, y), shifts, strict=True)
        )
        pixels = cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    write_edits(Image.fromarray(pixels), f"{path.stem}-{twist}", folder)


def edited(data, folder, twists):
    folder.mkdir()
    jobs = [(path, twist, folder) for path in data.glob("photos/*.jpg") for twist in range(twists)]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_write, *zip(*jobs, strict=True)))
    return folder


def scored(folder, found):
    """Recall is of the pairs of an unedited picture and one of its edits."""
    with found.open() as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    pairs = [[Path(name).name.rsplit(".", 2)[:2] for name in row[:2]] for row in rows]
    right = [{a[1], b[1]} for a, b in pairs if a[0] == b[0]]
    edits = Counter(path.name.split(".")[-2] for path in folder.iterdir())
    originals = edits.pop("none")
    recalls = [sum(both == {"none", edit} for both in right) / originals for edit in edits]
    return (
        f"precision {len(right) / len(pairs):.4f}, recall {sum(recalls) / len(recalls):.3f}, "
        f"worst edit {min(recalls):.3f}"
    )


def pictures(data, scratch):
    folder, found = edited(data, scratch / "edits", 1), scratch / "pairs.tsv"
    once([*RETOLD, "images", *sorted(folder.iterdir())[:15]])
    commands = {
        "retold": [*RETOLD, "images", folder, "--pairs", found],
        "imagehash's pHash": [*PEERS, "phash", folder, found],
        "pdqhash": [*PEERS, "pdq", folder, found],
    }
    for name, command in commands.items():
        yield f"2,025 edited photographs, {name}", f"{once(command)}; {scored(folder, found)}"


def pictures_tenfold(data, scratch):
    folder, found = edited(data, scratch / "edits", 10), scratch / "pairs.tsv"
    cost = once([*RETOLD, "images", folder, "--pairs", found])
    yield "20,250 edited photographs", f"{cost}; {scored(folder, found)}"


def pictures_alike(data, scratch):
    """Each family of 20 is a job of its own, and each picture has two copies."""
    from picture_lookalikes import copies, families
    from PIL import Image

    import retold

    photo, counts = Image.open(min(data.glob("photos/*.jpg"))).convert("RGB"), Counter()
    for family in families(20, photo).values():
        files = {
            f"{n} {way}": file for n, image in enumerate(family) for way, file in copies(image)
        }
        rows = [row for row in retold.dedup_images(files) if row.duplicate_of]
        counts.update(row.id.split()[0] == row.duplicate_of.split()[0] for row in rows)
        counts["copies"] += len(files) - 20
    found = f"{counts[True]} of {counts['copies']} copies found"
    yield "Look-alike graphics", f"{found}; {counts[False]} files dropped for another picture"


BENCHMARKS = [pictures, pictures_tenfold, pictures_alike]
