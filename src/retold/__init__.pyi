# The public names. `make reference` writes this from `__init__.py`.

from retold import mail
from retold.api.align import align
from retold.results.alignment import Alignment, Overmatch, Passage
from retold.api.check import check
from retold.results.submissions import CheckedClass, SourceShare, Submission
from retold.api.compare import compare
from retold.results.comparison import Comparison, Match
from retold.api.dedup import dedup
from retold.api.decontaminate import decontaminate
from retold.results.leaks import BenchmarkItem, Leak, Leaks
from retold.api.trim import trim
from retold.results.trimming import Cut, Trimming
from retold.api.editions import EditionProject, link_editions
from retold.api.images import dedup_images
from retold.api.index import Index
from retold.api.read import read
from retold.api.signatures import minhash
from retold.api.trace import trace
from retold.classic.clouds import CloudMatch, ShingleCloud, shingle_cloud
from retold.classic.regions import Intersection, Region, regions
from retold.classic.tiles import Tile, Tiling, highlight, tile
from retold.model.document import Document
from retold.model.errors import InputError, OutputError, RetoldError, SettingsError
from retold.results.base import Listing
from retold.results.duplicates import Duplicates
from retold.results.editions import Decision, EditionLinks, Link, Proposal
from retold.results.groups import Member, Pair, Pairs
from retold.results.index import Addition, Entry
from retold.results.pictures import ImageDuplicates, ImageMember, ImagePair
from retold.results.reprints import Copying, Printing, Reprints
from retold.web.review import review_editions
from retold.web.server import serve

__version__: str
__all__ = [
    "Addition",
    "Alignment",
    "BenchmarkItem",
    "CheckedClass",
    "CloudMatch",
    "Comparison",
    "Copying",
    "Cut",
    "Decision",
    "Document",
    "Duplicates",
    "EditionLinks",
    "EditionProject",
    "Entry",
    "ImageDuplicates",
    "ImageMember",
    "ImagePair",
    "Index",
    "InputError",
    "Intersection",
    "Leak",
    "Leaks",
    "Link",
    "Listing",
    "Match",
    "Member",
    "OutputError",
    "Overmatch",
    "Pair",
    "Pairs",
    "Passage",
    "Printing",
    "Proposal",
    "Region",
    "Reprints",
    "RetoldError",
    "SettingsError",
    "ShingleCloud",
    "SourceShare",
    "Submission",
    "Tile",
    "Tiling",
    "Trimming",
    "align",
    "check",
    "compare",
    "decontaminate",
    "dedup",
    "dedup_images",
    "highlight",
    "link_editions",
    "mail",
    "minhash",
    "read",
    "regions",
    "review_editions",
    "serve",
    "shingle_cloud",
    "tile",
    "trace",
    "trim",
]
