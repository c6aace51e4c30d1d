"""The latest events of a service, which its page and its routes show."""

from collections import deque

from lenet5.editing.draft import Draft
from lenet5.service.event import Event
from lenet5.service.state import State

_RECENT = 50
ByRegion = dict[str | None, Event]


class Latest:
    def __init__(self, state: State) -> None:
        self.recent = deque[Event](maxlen=_RECENT)
        self.latest: ByRegion = {}  # Of this run: an older one may be long gone.
        self.with_text: ByRegion = {}
        self.with_value: ByRegion = {}
        for event in state.recent(_RECENT):
            self.add(event)
        self.latest.clear()

    def add(self, event: Event) -> None:
        for part in event.parts():
            self.latest[part.region] = part
            if part.text:
                self.with_text[part.region] = part
            if part.level is not None or part.reading.sure:
                self.with_value[part.region] = part
        self.recent.append(event)

    def follow(self, draft: Draft, is_fresh: bool) -> None:
        """Take a new layout's names. With `is_fresh`, it begins with nothing read."""
        for events in (self.with_text, self.with_value):
            events.update({new: events[old] for new, old in draft.origins.items() if old in events})
        names = set() if is_fresh else {region.name for region in draft.layout.regions}
        self.latest = {name: event for name, event in self.latest.items() if name in names}
