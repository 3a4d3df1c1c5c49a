"""What tables and figures call the rows of compare.json and the curves of curves.json."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import measure_title
from jostle.analysis.sweeps import sweep_titles

Record = dict[str, Any]
_AGAINST_BASELINE = ("comparisons", "sweeps", "measures", "measure_sweeps")
_AGAINST_CLEAN = ("drops", "measure_drops")


def shortened(text: str, most: int) -> str:
    """The text in at most `most` letters, cut in the middle since names differ at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 - most + 1 :]}"


def measure_of(row: Record) -> str:
    """The measure of a row of compare.json, or of a curve."""
    return str(row.get("measure", SUCCESS))


def title_of(row: Record) -> str:
    return measure_title(measure_of(row), row.get("among_successes", False))


def gain(row: Record) -> float:
    """A row's difference, signed so that it is negative if the policy is worse."""
    return (-1 if row.get("better") == "lower" else 1) * (row["difference"] or 0.0)


def averages(row: Record) -> tuple[float, float]:
    """The baseline's rate or mean in a row, and the policy's."""
    key = "mean" if "measure" in row else "rate"
    return row[f"baseline_{key}"], row[key]


def measures_in(document: Record) -> list[str]:
    """The measures that compare.json has rows for, with those that gate first."""
    rows = (row for key in _AGAINST_BASELINE + _AGAINST_CLEAN for row in document[key])
    return list(dict.fromkeys([*document["gate"], *map(measure_of, rows)]))


def compared_rows(document: Record, measure: str = SUCCESS) -> list[Record]:
    """A measure's rows against the baseline, by policy, with its sweeps last."""
    rows = (row for key in _AGAINST_BASELINE for row in document[key] if measure_of(row) == measure)
    order = {policy["policy"]: place for place, policy in enumerate(document["policies"])}
    return sorted(rows, key=lambda row: order[row["policy"]])


def drop_rows(document: Record, measure: str = SUCCESS) -> list[Record]:
    return [row for key in _AGAINST_CLEAN for row in document[key] if measure_of(row) == measure]


def curve_titles(curves: Sequence[Record]) -> list[str]:
    """Each curve's sweep, and its measure unless that is success."""
    return [
        title if measure_of(curve) == SUCCESS else f"{title}: {title_of(curve)}"
        for title, curve in zip(sweep_titles(curves), curves, strict=True)
    ]


def level_text(point: Record) -> str:
    return "clean" if point["level"] is None else f"{point['level']:g}"


def swept_points(curve: Record) -> list[Record]:
    """A curve's points that have a level, from the mildest if it is known which that is."""
    points = [point for point in curve["points"] if point["level"] is not None]
    return points[:: -1 if curve["harm"] == "falls" else 1]


def is_pooled(row: Record) -> bool:
    return not (row["task"] or row["condition"] or row.get("sweep"))


def place_name(row: Record) -> str:
    if row.get("sweep"):
        return f"{row['sweep']}, all levels"
    return str(row["task"] or row["condition"] or "overall")


def row_labels(rows: Sequence[Record], most: int) -> list[str]:
    """A short label for each row. Long task names lose the first and last words that all share."""
    long = {row["task"]: row["task"].split() for row in rows if len(row["task"] or "") > most}
    start = _shared_words(list(long.values()))
    end = _shared_words([words[start:][::-1] for words in long.values()])
    labels = []
    for row in rows:
        label = place_name(row)
        if label in long and (start or end):
            middle = " ".join(long[label][start : len(long[label]) - end])
            label = "…" * bool(start) + middle + "…" * bool(end)
        labels.append(shortened(label, most))
    return labels


def _shared_words(sentences: Sequence[Sequence[str]]) -> int:
    """The number of leading words that all sentences share, short of a whole sentence."""
    places = list(zip(*sentences, strict=False))[:-1] if len(sentences) > 1 else []
    return len(list(takewhile(lambda words: len(set(words)) == 1, places)))


def telling_rows(rows: Sequence[Record], most: int) -> tuple[list[Record], int]:
    """The pooled rows and up to `most` others, decided ones preferred; and the number left out."""
    pooled = {row["policy"]: row for row in rows if is_pooled(row)}

    def repeats_pooled(row: Record) -> bool:
        whole = pooled.get(row["policy"], row)
        same = all(row[key] == whole[key] for key in ("pairs", "units", "excluded"))
        return row is not whole and same

    def rank(row: Record) -> tuple[Any, ...]:
        verdicts = {row["verdict"], (row["nothing_left_out"] or row)["verdict"]}
        return (
            row is not pooled.get(row["policy"]),
            "regression" not in verdicts,
            "improvement" not in verdicts,
            gain(row),
        )

    distinct = [row for row in rows if not repeats_pooled(row)]
    kept = {id(row) for row in sorted(distinct, key=rank)[: most + len(pooled)]}
    return [row for row in distinct if id(row) in kept], len(distinct) - len(kept)


def depends_on_exclusions(row: Record) -> bool:
    """Whether a row is undecided because counting its excluded episodes changes the verdict."""
    other = row["nothing_left_out"]
    if row["verdict"] != "undecided" or other is None or row["interval"] is None:
        return False
    return bool(other["verdict"] != "undecided" or row["p_adjusted"] <= 0.05)


def why_undecided(row: Record) -> str:
    if depends_on_exclusions(row):
        return "depends on exclusions"
    return "too few units" if row["too_few"] else "undecided"


def scope(row: Record) -> str:
    """What to append to a verdict whose test is narrower than its interval."""
    return " on these scenarios" if row["interval_on_these_scenarios"] else ""


def shift_finding(shift: Record) -> str:
    return "undecided" if shift["breaks"] == "undecided" else f"breaks {shift['breaks']}"


def shift_text(shift: Record) -> str:
    """An entry of compare.json's `breaking_points`: the difference, with its interval."""
    values = [shift["difference"], *shift["interval"]]
    return "{} ({} to {})".format(*(f"{value:+.3g}" if value else "0" for value in values))


def why_unbroken(curve: Record) -> str:
    """Why a curve has no breaking point, as a clause: the first sentence of its reason.

    That sentence tells a policy that held from one that never worked.
    """
    reason: str = curve["reason"].partition(". ")[0].rstrip(".")
    return reason[0].lower() + reason[1:]


def breaking_point_text(curve: Record) -> str:
    if found := curve["breaking_point"]:
        low, high = found["interval"]
        return f"{found['level']:.3g} ({low:g} to {high:g})"
    low, high = curve["bound"] or (None, None)
    if (low is None) == (high is None):
        return "not found"
    return f"not found; if any, {f'below {high:g}' if low is None else f'above {low:g}'}"
