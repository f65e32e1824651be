"""Places: the bundled location database, its builder, and the names that readers see."""

from pathlib import Path

DATA = Path(__file__).with_name("data")
DATABASE = DATA / "places.mmdb"
NAMES = DATA / "names.json"
