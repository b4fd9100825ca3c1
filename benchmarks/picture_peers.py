"""Global hashes, each on one core. usage: picture_peers.py phash|pdq FOLDER PAIRS.tsv"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def phash(image):
    import imagehash

    return [imagehash.phash(image).hash.ravel()]


def pdq(image):
    """In eight orientations."""
    import pdqhash

    return pdqhash.compute_dihedral(np.asarray(image))[0]


def main(method, folder, output):
    hash_of, most_distance = {"phash": (phash, 10), "pdq": (pdq, 31)}[method]
    paths = sorted(Path(folder).iterdir())
    bits = [hash_of(ImageOps.exif_transpose(Image.open(path)).convert("RGB")) for path in paths]
    codes = np.packbits(np.array(bits, bool), axis=-1).view(np.uint64)
    with Path(output).open("w") as file:
        print("a", "b", sep="\t", file=file)
        for n, hashes in enumerate(codes):
            distances = np.bitwise_count(codes[:n] ^ hashes[0]).sum(axis=-1).min(axis=-1)
            for other in np.flatnonzero(distances <= most_distance):
                print(paths[other], paths[n], sep="\t", file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
