"""The failures that were a policy's exceptions or NaN actions, as `on_error: fail` counts them."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.causes import with_causes
from jostle.analysis.inference.estimate import Array
from jostle.errors import counted

REASON = r"^the (server's )?policy( raised|'s action holds)"
"""How the reason of every PolicyError begins."""
LONGEST_MESSAGE = 200


def is_exception(table: pa.Table) -> Array:
    """For each row of a table of episodes, whether it is such a failure."""
    if "reason" not in table.column_names:
        return np.zeros(len(table), bool)
    raised = pc.match_substring_regex(table["reason"].cast(pa.string()), REASON)
    return np.asarray(pc.and_(pc.equal(table["status"], "ok"), raised).fill_null(False).to_numpy())


def exceptions_note(table: pa.Table, rows: Array, failures: int, whose: str) -> str:
    """A sentence on the exceptions in `rows`. `whose` is a possessive, such as "its"."""
    reasons = Counter(with_causes(table.select(["reason"]).take(rows))["reason"].to_pylist())
    ((reason, _),) = reasons.most_common(1)
    share = f"{len(rows):,} of {whose} {counted(failures, 'failure')}"
    if len(rows) == failures > 1:
        share = f"All {failures:,} of {whose} failures"
    kind = "was an exception" if len(rows) == 1 else "were exceptions"
    lead = ", most often" if len(reasons) > 1 else ""
    return f"{share} {kind} (`on_error: fail`){lead}: {reason[:LONGEST_MESSAGE].rstrip('.')}."
