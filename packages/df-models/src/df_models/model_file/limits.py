"""What a model file may hold at most. The limits are far above real use."""

MAX_DOCUMENT_BYTES = 128 << 20
MAX_ARRAY_BYTES = 16 << 30
MAX_DEPTH = 32
MAX_DIMENSIONS = 4
# Keys that were chosen to collide take quadratic time.
MAX_DICT_ITEMS = 10_000

# A file may unpack to this many times its size, plus the allowance: a small one stays harmless.
MAX_EXPANSION = 100
EXPANSION_ALLOWANCE = 8 << 20


class ModelFileError(ValueError):
    """A model cannot be saved, or a file is not a whole and valid model."""


def check_sizes(document_bytes: int, array_bytes: int) -> None:
    """Refuse a model whose unpacked parts are too large."""
    for part, size, limit in [
        ("description", document_bytes, MAX_DOCUMENT_BYTES),
        ("arrays", array_bytes, MAX_ARRAY_BYTES),
    ]:
        if size > limit:
            raise ModelFileError(f"{size:,} bytes of {part} are over the limit of {limit:,}")


def expands_safely(unpacked_bytes: int, file_bytes: int) -> bool:
    """Tell whether a file of this size may unpack to so much."""
    return unpacked_bytes <= EXPANSION_ALLOWANCE + MAX_EXPANSION * file_bytes


def check_depth(depth: int) -> None:
    """Refuse values that lie inside too many others."""
    if depth > MAX_DEPTH:
        raise ModelFileError(f"its values are nested deeper than the limit of {MAX_DEPTH}")


def check_dict_size(n_items: int) -> None:
    """Refuse a dict that is far longer than any `class_weight`."""
    if n_items > MAX_DICT_ITEMS:
        raise ModelFileError(f"a dict has more items than the limit of {MAX_DICT_ITEMS:,}")
