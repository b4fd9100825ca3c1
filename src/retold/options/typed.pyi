# The keywords of each function. `make reference` writes this from their declarations.

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from retold.api.images import Pictures
from retold.meaning.model import Encoder
from retold.readers.collection import Collection

class _Reading(TypedDict, total=False):
    text_field: str | Sequence[str] | None
    id_field: str | None
    format: Literal['text', 'jsonl', 'json', 'csv', 'tsv', 'parquet', 'xlsx', 'ods', 'xml', 'tei', 'alto', 'page', 'abbyy', 'hocr', 'html', 'warc', 'wet', 'pdf', 'docx', 'odt', 'rtf', 'epub', 'mail', 'eml', 'emlx', 'mbox'] | None
    encoding: str | None
    strict: bool | None
    max_document_mb: int | None
    max_archive_mb: int | None
    max_depth: int | None
    split: str | None
    notes: bool | None
    all_text: bool | None
    metadata: str | PathLike[str] | None
    start_tags: str | Sequence[str] | None
    omit_tags: Sequence[Mapping[str, str]] | None
    threads: int | None

class _Words(TypedDict, total=False):
    start_tags: str | Sequence[str] | None
    omit_tags: Sequence[Mapping[str, str]] | None
    word_pattern: str | None
    break_before_patterns: str | Sequence[str] | None
    break_after_patterns: str | Sequence[str] | None
    replacement_patterns: Sequence[tuple[str, str]] | None
    normalize: Literal['none', 'standard', 'early-modern'] | None
    normalize_case: bool | None
    fold_marks: bool | None
    omit_numerals: bool | None
    stop_words: Path | Iterable[str] | None
    min_word_length: int | None
    lemmas: Path | Mapping[str, str] | None
    stem: str | None

class _PairLimits(TypedDict, total=False):
    min_bilateral_overlap: float | None
    min_unilateral_overlap: float | None
    max_gap: int | None
    min_pair_shingles: int | None
    check_overmatch: bool | None
    max_doc_shingles_matches: int | None
    max_doc_percent_matches: float | None
    min_doc_length_match_test: int | None

class Export(TypedDict, total=False):
    copies: str | PathLike[str] | None

class Index(_Reading, _Words, _PairLimits, total=False):
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    min_words: int | None
    min_similarity: float | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    series: str | None
    max_copies: int | None
    context: int | None
    show_field: str | Sequence[str] | None
    model: str | Path | Encoder | None
    ignore: Collection | None
    num_shingle_buckets: int | None
    bloom_capacity: int | None
    bloom_error: float | None
    threshold: float | None
    measure: Literal['jaccard', 'dice', 'containment'] | None
    no_symbols: bool | None
    data_directory: str | PathLike[str] | None
    document_queue: Sequence[tuple[str, Path]] | None
    config: str | PathLike[str] | None
    shingle_size: int | None

class Add(_Reading, _Words, _PairLimits, total=False):
    replace: bool | None
    model: str | Path | Encoder | None
    min_words: int | None
    max_copies: int | None
    context: int | None
    series: str | None
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    num_shingle_buckets: int | None
    bloom_capacity: int | None
    bloom_error: float | None
    shingle_size: int | None

class Query(_Reading, _Words, _PairLimits, total=False):
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    min_words: int | None
    min_similarity: float | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    series: str | None
    max_copies: int | None
    context: int | None
    show_field: str | Sequence[str] | None
    model: str | Path | Encoder | None
    ignore: Collection | None
    exclude: str | Iterable[str] | None
    num_shingle_buckets: int | None
    bloom_capacity: int | None
    bloom_error: float | None
    shingle_size: int | None

class Similar(_Reading, _Words, total=False):
    threshold: float | None
    measure: Literal['jaccard', 'dice', 'containment'] | None
    no_symbols: bool | None
    exclude: str | Iterable[str] | None
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    num_shingle_buckets: int | None
    bloom_capacity: int | None
    bloom_error: float | None
    shingle_size: int | None

class Align(_Reading, _Words, _PairLimits, total=False):
    against: Collection | None
    against_field: str | Sequence[str] | None
    only_pairs: Path | Iterable[Sequence[object]] | None
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    min_words: int | None
    min_similarity: float | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    series: str | None
    within: bool | None
    max_copies: int | None
    context: int | None
    show_field: str | Sequence[str] | None
    model: str | Path | Encoder | None
    ignore: Collection | None
    config: str | PathLike[str] | None
    memory: int | str | None
    work_dir: str | PathLike[str] | None
    cluster: Any | None
    shingle_size: int | None

class Check(_Reading, _Words, total=False):
    against: Collection | None
    against_field: str | Sequence[str] | None
    ignore: Collection | None
    model: str | Path | Encoder | None
    group_by: Literal['file', 'folder'] | None
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning'] | None
    min_words: int | None
    set_aside: str | PathLike[str] | None
    config: str | PathLike[str] | None

class Compare(_Reading, _Words, _PairLimits, total=False):
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    model: str | Path | Encoder | None
    min_words: int | None
    ngram: int | None
    ignore: Collection | None
    min_ones: int | None
    max_zeros: int | None
    min_tile: int | None
    num_mismatches: int | None
    continuous_pairs: int | None
    config: str | PathLike[str] | None
    unit: Literal['word', 'char'] | None
    shingle_size: int | None

class Decontaminate(_Reading, _Words, total=False):
    against: Collection | None
    against_field: str | Sequence[str] | None
    min_share: float | None
    preset: Literal['default', 'meaning'] | None
    model: str | Path | Encoder | None
    config: str | PathLike[str] | None
    memory: int | str | None
    work_dir: str | PathLike[str] | None
    cluster: Any | None

class Dedup(_Reading, _Words, total=False):
    threshold: float | None
    measure: Literal['jaccard', 'dice', 'containment'] | None
    method: Literal['exact', 'minhash'] | None
    prefer: str | None
    transitive: bool | None
    no_symbols: bool | None
    max_pairs: int | None
    against: Collection | None
    against_field: str | Sequence[str] | None
    after: Collection | None
    config: str | PathLike[str] | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    memory: int | str | None
    work_dir: str | PathLike[str] | None
    cluster: Any | None
    shingle_size: int | None

class DedupImages(TypedDict, total=False):
    threshold: float | None
    max_pairs: int | None
    max_megapixels: int | None
    strict: bool | None
    against: Pictures | None
    config: str | PathLike[str] | None
    threads: int | None

class Highlight(_Words, total=False):
    min_tile: int | None
    preprocess_first: bool | None
    unit: Literal['word', 'char'] | None
    preprocess: Literal['none', 'simple', 'stop', 'simple+stop', 'eebo'] | None
    tokenizer: Literal['word', 'character', 'xml'] | None
    escape: bool | None

class LinkEditions(_Reading, _Words, total=False):
    model: str | Path | Encoder | None
    preset: Literal['default', 'meaning'] | None
    element: str | Sequence[str] | None
    project: str | PathLike[str] | None
    config: str | PathLike[str] | None

class Minhash(_Words, total=False):
    permutations: int | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    text_field: str | Sequence[str] | None
    id_field: str | None
    format: Literal['text', 'jsonl', 'json', 'csv', 'tsv', 'parquet', 'xlsx', 'ods', 'xml', 'tei', 'alto', 'page', 'abbyy', 'hocr', 'html', 'warc', 'wet', 'pdf', 'docx', 'odt', 'rtf', 'epub', 'mail', 'eml', 'emlx', 'mbox'] | None
    encoding: str | None
    strict: bool | None
    max_document_mb: int | None
    max_archive_mb: int | None
    max_depth: int | None
    split: str | None
    notes: bool | None
    all_text: bool | None
    threads: int | None
    shingle_size: int | None

Read = _Reading

class Regions(_Words, total=False):
    num_mismatches: int | None
    continuous_pairs: int | None

class ReviewEditions(TypedDict, total=False):
    who: str | None
    host: str | None
    port: int | None
    token: str | None
    shingle_server_port: int | None

class Serve(_Reading, _Words, _PairLimits, total=False):
    host: str | None
    port: int | None
    token: str | None
    max_upload_mb: int | None
    read_only: bool | None
    keep_queries: bool | None
    query_docs: str | PathLike[str] | None
    preset: Literal['default', 'paraphrase', 'ocr', 'meaning', 'pair'] | None
    min_words: int | None
    min_similarity: float | None
    unit: Literal['word', 'char'] | None
    ngram: int | None
    series: str | None
    max_copies: int | None
    context: int | None
    show_field: str | Sequence[str] | None
    model: str | Path | Encoder | None
    ignore: Collection | None
    num_shingle_buckets: int | None
    bloom_capacity: int | None
    bloom_error: float | None
    threshold: float | None
    measure: Literal['jaccard', 'dice', 'containment'] | None
    no_symbols: bool | None
    data_directory: str | PathLike[str] | None
    document_queue: Sequence[tuple[str, Path]] | None
    config: str | PathLike[str] | None
    shingle_server_port: int | None
    shingle_size: int | None

class ShingleCloud(_Words, total=False):
    reuse_needle: bool | None
    promote_surplus: bool | None
    magic_factor: int | None
    adjust_magic: bool | None
    detect_groups: bool | None
    split_groups: bool | None
    unit: Literal['word', 'char'] | None
    preprocess: Literal['none', 'simple', 'stop', 'simple+stop', 'eebo'] | None
    tokenizer: Literal['word', 'character', 'xml'] | None
    sort: bool | None
    magic_words: Iterable[Hashable] | None

class Tile(_Words, total=False):
    preprocess_first: bool | None
    xml: bool | None
    unit: Literal['word', 'char'] | None
    preprocess: Literal['none', 'simple', 'stop', 'simple+stop', 'eebo'] | None
    tokenizer: Literal['word', 'character', 'xml'] | None

class Trace(_Reading, _Words, total=False):
    date_field: str | None
    series: str | None
    min_words: int | None
    preset: Literal['ocr', 'default', 'paraphrase'] | None
    ignore: Collection | None
    config: str | PathLike[str] | None
    memory: int | str | None
    work_dir: str | PathLike[str] | None
    cluster: Any | None

class Trim(_Reading, _Words, total=False):
    min_words: int | None
    cut: Literal['sentences', 'words'] | None
    no_symbols: bool | None
    against: Collection | None
    against_field: str | Sequence[str] | None
    config: str | PathLike[str] | None
    memory: int | str | None
    work_dir: str | PathLike[str] | None
    cluster: Any | None

class Mail(TypedDict, total=False):
    strict: bool | None
    max_document_mb: int | None
    threads: int | None

class StoreSimilar(TypedDict, total=False):
    max_pairs: int | None
    threshold: float | None

class Find(TypedDict, total=False):
    source_ip: str | None
    sender: str | None

class Campaigns(TypedDict, total=False):
    min_size: int | None

class OpenStore(TypedDict, total=False):
    prefix: str | None
    ngram: int | None
    threshold: float | None
    disposable: bool | None
