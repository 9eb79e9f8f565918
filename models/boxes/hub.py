"""Load a transformers model, by its name on the Hugging Face hub or from a folder."""

from typing import Any

import transformers

from fonds.errors import FondsError


def pretrained(kind: Any, name: str, setting: str, **options: Any) -> tuple[Any, transformers.PreTrainedTokenizerBase]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, **options), transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).strip().splitlines()[0]
        advice = f"Connect to the Hugging Face hub once, or set `{setting}` to a folder that holds a model"
        raise FondsError(f"the model {name} cannot be loaded ({cause}). {advice}") from error
