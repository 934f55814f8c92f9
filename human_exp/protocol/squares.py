"""Orders of testing: a row for each group, with the old sequence to recall at each moment."""

Square = tuple[tuple[int, ...], ...]


def balanced_square(sequences: int, moments: int) -> Square:
    """Return Williams's Latin square: for each group, the sequence to test at each moment.

    Sequences are numbered from 1. Rows are cut or repeated to the number of moments, and rows that
    are then equal are kept once. Each sequence comes equally often at each moment. With as many
    moments as sequences, each also follows every other equally often, which for an odd number takes
    the mirrored rows too.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(sequences)]
    rows = [[(start + offset) % sequences + 1 for offset in first] for start in range(sequences)]
    if sequences % 2:
        rows += [row[::-1] for row in rows]
    fitted = (tuple(row[moment % sequences] for moment in range(moments)) for row in rows)
    return tuple(dict.fromkeys(fitted))


def is_confounded(square: Square) -> bool:
    """Return whether the columns (moments) differ in which sequences they have, or how often."""
    return len({tuple(sorted(column)) for column in zip(*square, strict=True)}) > 1
