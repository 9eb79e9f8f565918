"""Settings, from `fonds.toml` in the working folder and from `FONDS_*` variables, which win."""

from itertools import permutations
from os import PathLike, fspath
from os.path import expanduser, realpath
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from fonds.errors import BadInputError

FILE = "fonds.toml"
Method = Literal["reader", "profile"]
IndexKind = Literal["faiss", "exact", "permutation", "amato", "gennaro", "cluster-tree", "kd-tree"]
_PAPER = {"references": 50, "listed": 20, "asked": 10, "window": 5, "rescored": 0}


class _Table(BaseModel):
    """A table of settings, whose `preset` gives values for those that are left out."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    presets: ClassVar[dict[str, dict[str, Any]]]

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: Any) -> Any:
        return cls.presets.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given


class EdgeformerSettings(_Table):
    """How Edgeformer is trained. docs/boxes.md says what each does."""

    presets: ClassVar = {
        "paper": {"backbone": "google-bert/bert-base-uncased", "gentle": False, "learning_rate": 1e-3, "epochs": 100}
        | {"least_epochs": 1, "patience": 3, "folders": 0, "labels": 0, "years": 1, "entities": 1}
    }

    preset: Literal["default", "paper"] = "default"
    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"
    gentle: bool = True
    learning_rate: float = Field(default=3e-5, gt=0, le=1)
    epochs: int = Field(default=6, ge=0)
    least_epochs: int = Field(default=2, ge=1)
    patience: int = Field(default=1, ge=1)
    folders: float = Field(default=0.3, ge=0, le=1)
    labels: float = Field(default=0.1, ge=0, le=1)
    years: float = Field(default=0.25, ge=0, le=1)
    entities: float = Field(default=0.1, ge=0, le=1)


class IndexSettings(_Table):
    """How cells are indexed for search by example. docs/indices.md says what each does."""

    presets: ClassVar = {"paper": _PAPER, "sqrt": _PAPER | {"references": "2*sqrt(n)"}}

    kind: IndexKind = "faiss"
    shard: int = Field(default=2**19, ge=100, le=2**21)
    probed: float = Field(default=0.03, gt=0, le=1)
    preset: Literal["tuned", "paper", "sqrt"] = "tuned"
    references: Annotated[int, Field(ge=2, le=20_000)] | Literal["2*sqrt(n)"] = 1024
    choice: Literal["sampled", "random", "diagonal", "k-means"] = "sampled"
    listed: int = Field(default=16, ge=1, le=50)
    asked: int = Field(default=16, ge=1, le=50)
    window: int = Field(default=15, ge=0, le=50)
    rescored: int = Field(default=2000, ge=0, le=1_000_000)

    @property
    def trained_from(self) -> int:
        """A column with fewer public cells is searched exactly."""
        return min(self.shard, 50_000 if self.kind in ("faiss", "exact") else 100)

    @property
    def for_building(self) -> dict[str, str | int]:
        """Those that shape an index. The others only steer a search of it."""
        by_references = self.kind in ("permutation", "amato", "gennaro")
        return self.model_dump(include={"kind", *["references", "choice", "listed"] * by_references})


class SourceSettings(BaseModel):
    """A folder or file that `fonds run` watches, with the options of `fonds ingest`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str = Field(min_length=1)
    name: str = ""  # its path, unless it is given one
    schedule: str | None = None
    form: str | None = None
    collection: str | None = None
    visibility: Literal["public", "restricted", "internal"] | None = None
    map: dict[str, str] | None = None
    language: str | None = None
    in_place: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(path := given.get("path"), str | PathLike):
            return {"name": fspath(path)} | given | {"path": fspath(path)}
        return given

    @property
    def place(self) -> str:
        return (self.path if "://" in self.path else realpath(expanduser(self.path))).rstrip("/") + "/"


class TlsSettings(BaseModel):
    """PEM files. One file with a key and a self-signed certificate can be all three."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    cert: Path
    key: Path | None = None
    ca: Path | None = None


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FONDS_", env_nested_delimiter="__", env_ignore_empty=True, toml_file=FILE, frozen=True
    )

    lake: str = "fonds-lake"
    workers: int | None = Field(default=None, ge=1, le=1024)
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    rewriter: str | None = None
    edgeformer: EdgeformerSettings = EdgeformerSettings()
    reader: Path | None = None
    method: Method = "reader"
    index: IndexSettings = IndexSettings()
    shortlist: int = Field(default=1000, ge=10)
    gpu: bool = True
    language: str = Field(default="eng", pattern=r"^[\w/]+(\+[\w/]+)*$")
    file_seconds: float = Field(default=600, gt=0)
    settle_seconds: float = Field(default=60, ge=0)
    staff: tuple[str, ...] = ()
    feedback: bool = True
    training_seconds: float = Field(default=120, ge=0)
    lease_wait_seconds: float = Field(default=600, ge=0)
    keep_releases: int = Field(default=10, ge=1)
    keep_days: float = Field(default=7, ge=0)
    sources: tuple[SourceSettings, ...] = ()
    schedule: str = "0 2 * * *"
    scheduler: str | None = None
    scheduler_wait_seconds: float = Field(default=60, gt=0)
    tls: TlsSettings | None = None

    @field_validator("sources")
    @classmethod
    def _apart(cls, sources: tuple[SourceSettings, ...]) -> tuple[SourceSettings, ...]:
        """The outer of two sources could publish what the inner one withholds."""
        for one, other in permutations(sources, 2):
            if one.name == other.name:
                raise ValueError(f"two sources have the name {one.name!r}")
            if one.place.startswith(other.place):
                raise ValueError(f"the source {one.path} lies within {other.path}; name folders that lie side by side")
        return sources

    @model_validator(mode="before")
    @classmethod
    def _offline(cls, given: dict[str, Any]) -> dict[str, Any]:
        """An encoder in a folder is Edgeformer's backbone too, so that nothing is left to fetch."""
        encoder = given.get("encoder")
        table = given.get("edgeformer", {})
        if isinstance(encoder, str) and isinstance(table, dict) and table.get("preset") != "paper":
            return given | {"edgeformer": {"backbone": encoder} | table} if Path(encoder).is_dir() else given
        return given

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], *_: Any, **sources: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return sources["init_settings"], sources["env_settings"], TomlConfigSettingsSource(settings_cls)


_SECTIONS: dict[object, type[BaseModel]] = {
    "edgeformer": EdgeformerSettings,
    "index": IndexSettings,
    "sources": SourceSettings,
    "tls": TlsSettings,
}


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"]
        section = _SECTIONS.get(place[0], Settings) if len(place) > 1 else Settings
        name = ".".join(map(str, place[: 1 if section is Settings else 2]))
        if section is SourceSettings:
            name = f"{'.'.join(map(str, place[2:]))} of source {int(place[1]) + 1}".removeprefix(" of ")
        if first["type"] == "extra_forbidden":
            raise BadInputError(
                f"{FILE}: there is no setting {name!r}. There are {', '.join(section.model_fields)}."
            ) from error
        variable = f"FONDS_{'SOURCES' if section is SourceSettings else name.upper().replace('.', '__')}"
        raise BadInputError(f"The setting {name} ({FILE} or {variable}): {first['msg']}") from error
    except SettingsError as error:
        raise BadInputError(
            f"{error}. A table's variables name one of its settings, as FONDS_INDEX__KIND does."
        ) from error
    except ValueError as error:
        raise BadInputError(f"{FILE}: {error}") from error
