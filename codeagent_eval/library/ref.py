"""Names one collection in one library, in a form that can be handed to another process."""

from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.sources.scan import Location


class LibraryRef(Struct, frozen=True, kw_only=True):
    """Says which library and collection to use, where their logs are, and the settings that indexing needs."""

    path: Path
    collection: str
    locations: tuple[Location, ...]
    prices: dict[str, PriceOverride]
    keep_transcripts: bool
    read_repositories: bool = True
    price_update: Path | None = None

    def price_book(self) -> PriceBook:
        return PriceBook(self.prices, self.price_update)
