"""A result as scripts get it."""

from typing import Any

from msgspec import structs

from codeagent_eval.core.evaluation import Evaluation


def as_json(result: Evaluation) -> dict[str, Any]:
    """Without the phrases that the library keeps for rewording it, which are free to change."""
    fields = zip(result.__struct_encode_fields__, structs.astuple(result), strict=True)
    return {key: value for key, value in fields if key != "wordings"}
