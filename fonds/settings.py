"""Settings, from `fonds.toml` in the working folder and from `FONDS_*` variables, which win."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from fonds.errors import BadInputError

FILE = "fonds.toml"
Method = Literal["reader", "profile"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FONDS_", env_ignore_empty=True, toml_file=FILE, frozen=True)

    lake: str = "fonds-lake"
    workers: int | None = Field(None, ge=1, le=1024)
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reader: Path | None = None
    method: Method = "reader"
    training_seconds: float = Field(120, ge=0)
    lease_wait_seconds: float = Field(600, ge=0)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], *_: Any, **sources: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return sources["init_settings"], sources["env_settings"], TomlConfigSettingsSource(settings_cls)


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            raise BadInputError(
                f"{FILE}: there is no setting {name!r}. There are {', '.join(Settings.model_fields)}."
            ) from error
        raise BadInputError(f"The setting {name} ({FILE} or FONDS_{name.upper()}): {first['msg']}") from error
    except ValueError as error:
        raise BadInputError(f"{FILE}: {error}") from error
