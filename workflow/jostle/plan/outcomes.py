"""Which stored row, if any, stands for a planned episode."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from jostle.plan.loaded import Surroundings
from jostle.plan.measures import Measured, Purpose, judges
from jostle.plan.plan import Episode
from jostle.store.rows import ID_LENGTH
from jostle.store.store import Stored


class Outcomes:
    """The store as one plan sees it: an id's row counts only while its record still holds."""

    def __init__(
        self,
        index: Mapping[str, Stored],
        now: Surroundings,
        pinned: Collection[tuple[str, str]] | None = None,
    ) -> None:
        """`pinned` has each policy with the only records that count, whatever the files say."""
        self.now, self._index, self._pinned = now, index, pinned
        self._recorded: dict[str, list[Stored]] = defaultdict(list)
        for key in sorted(key for key in index if len(key) > ID_LENGTH):
            self._recorded[key[:ID_LENGTH]].append(index[key])
        self._fresh: dict[tuple[str, str | None], Stored] = {}
        self._paths = {name: keys.path for name, keys in now.plan.config.policies.items()}
        self._judges = judges(now.plan)

    def key(self, episode: Episode) -> tuple[str, str | None]:
        """What tells episodes apart before they have run: two checkouts can share an id."""
        return episode.id, self._paths[episode.setup.policy]

    def get(self, episode: Episode) -> Stored | None:
        """An episode's best row: a valid one that still holds, or else its latest error."""
        if self._fresh and (fresh := self._fresh.get(self.key(episode))):
            return fresh
        best = self._index.get(episode.id)
        for row in self._recorded.get(episode.id, ()):
            # A tie goes to a row with a record: one without may be another checkout's.
            if self._holds(episode, row) and not (best and best.beats(row)):
                best = row
        return best

    def __getitem__(self, episode: Episode) -> Stored:
        """An episode's best row, with the status and the success that its scene's keys give it."""
        return self._judges[episode.setup.scene].judged(self._row(episode))

    def measured(self, episode: Episode) -> Measured:
        return self._judges[episode.setup.scene].measure(self._row(episode))

    def _row(self, episode: Episode) -> Stored:
        if (row := self.get(episode)) is None:
            raise KeyError(episode.id)
        return row

    def lacks(self, episode: Episode, purpose: Purpose = "named") -> set[str]:
        """The measures that a valid episode needs a replay for, among a Judge's list of names."""
        judge = self._judges[episode.setup.scene]
        names = getattr(judge, purpose)
        row = self.get(episode) if names else None
        return judge.lacking(row, names) if row and row.status != "error" else set()

    def row_key(self, episode: Episode) -> str:
        """The key, in the store, of an episode's best row."""
        return episode.id + (self[episode].loaded or "")

    def is_valid(self, episode: Episode) -> bool:
        return (row := self.get(episode)) is not None and row.status != "error"

    def add(self, episode: Episode, row: Stored) -> None:
        """Take in the row of an episode that has just been played."""
        self._fresh[self.key(episode)] = row

    def change(self, episode: Episode) -> str | None:
        """What has changed since an episode was stored, if that is why no row stands for it."""
        rows = self._recorded.get(episode.id, ())
        changes = (self.now.change(episode.setup, row.loaded) for row in rows)
        return min(filter(None, changes), default=None)

    def _holds(self, episode: Episode, row: Stored) -> bool:
        if self._pinned is not None:
            return (episode.setup.policy, row.loaded) in self._pinned
        return not self.now.change(episode.setup, row.loaded)
