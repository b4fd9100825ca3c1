"""Finds pictures that are copies of each other, however cropped, framed or turned.

`search.Search` is the entry point. The stages, in order:

1. Load (`sources.py`, `picture_set.py`). Decodes each picture, and keeps only its features
   (`features.py`) and whether it is a graphic or a photograph (`graphics.py`). Linear.
2. Propose (`neighbours.py`). Finds a few candidates for each picture: by its global hashes, and
   then by its ORB descriptors. A fixed number of sorts. Graphics from one template hash alike, so
   `sketches.py` proposes theirs; that is quadratic in the graphics, with early exits.
3. Compare (`comparing.py`). Finds the map between two pictures (`geometry.py`, `maps.py`), and
   scores how much of their thumbnails then agrees (`agreement.py`). Constant for each pair.
4. Inspect (`inspection.py`, `marks.py`). Reads the files again where thumbnails cannot decide: for
   graphics, files of several frames, and RAW files, and for photographs whose thumbnails differ
   in a spot (`spots.py`, `changes.py`). `verdicts.py` caches the results, and needs about one
   inspection for each member of a group.
5. Group (`search.py`). Follows the copies that were found to the rest of each group, and chooses
   the one to keep. `differences.py` says how each copy differs from it.

Here a *frame* is one image of an animation or one page of a file, and a *border* is a plain margin
around a picture. The output calls a picture with an added border "framed".
"""
