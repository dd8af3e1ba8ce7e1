"""`docmill fetch`"""

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import say, say_json


@command
def fetch() -> None:
    """Download the models and vocabularies that the config needs, for a machine with no network.

    \b
    Example:
      HF_HUB_CACHE=models TIKTOKEN_CACHE_DIR=models/tiktoken docmill fetch
    """
    ready = corpus().fetch()
    if wants_json():
        return say_json(ready)
    return say("\n".join(f"Ready: {name}." for name in ready))
