"""Asks a local server which models it offers."""

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.providers import is_loopback

_TIMEOUT_SECONDS = 3
# Ollama also lists models that run in its cloud, and both it and LM Studio list ones that cannot chat.
_CLOUD_ENDINGS = (":cloud", "-cloud")
_EMBEDDING = "embed"


class _Model(Struct):
    id: str


class _Listing(Struct):
    data: list[_Model] | None
    """Ollama gives null if it has no models."""


def list_models(endpoint: Endpoint) -> list[str]:
    """Returns the server's chat models as `openai/name`. It blocks, and raises `AppError` if there are none."""
    import requests  # It is slow to import, and few runs need it.

    with requests.Session() as session:
        session.trust_env = not is_loopback(endpoint.host)  # A server on this machine is never reached by a proxy.
        try:
            response = session.get(
                f"{(endpoint.api_base or '').rstrip('/')}/models",
                headers={"Authorization": f"Bearer {endpoint.api_key}"},
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
            )
            listing = msgspec.json.decode(response.content, type=_Listing)
        except (requests.ConnectionError, requests.Timeout):
            words = tr("Could not connect to {host}. Check that it is up, and the base URL.", host=endpoint.host)
            raise AppError(words) from None
        except (requests.RequestException, ValueError):
            words = tr("{host} did not list its models. Check the base URL and the key.", host=endpoint.host)
            raise AppError(words) from None
    names = [model.id for model in listing.data or ()]
    usable = [name for name in names if _EMBEDDING not in name.lower() and not name.endswith(_CLOUD_ENDINGS)]
    if not usable:
        raise AppError(tr("{host} has no chat model yet. Download one there first.", host=endpoint.host))
    return [f"openai/{name}" for name in usable]
