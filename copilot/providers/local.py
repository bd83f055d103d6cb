"""A small open model that runs inside this process, on llama.cpp. It needs the extra `local`."""

import asyncio
import hashlib
import json
import logging
import os
import threading
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.messages import UserMessage
from copilot.agent.model import ModelError, ModelEvent, ModelRequest
from copilot.providers.local_engine import Engine

if TYPE_CHECKING:
    from copilot.providers.local_embeddings import Embedder

logger = logging.getLogger("copilot")

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# A repository may also hold the same weights in other formats, several times the size of these.
FILES = ["*.safetensors", "*.json", "*.jinja", "tokenizer.model"]
IGNORED_FILES = ["*/*", "*_results.json", "trainer_state.json"]


class LocalModel:
    """`model_id` is a name on the Hugging Face Hub, a folder or a GGUF file. It never downloads."""

    def __init__(self, model_id: str = DEFAULT_MODEL) -> None:
        self.model_id = model_id

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[ModelEvent | None] = asyncio.Queue()
        hung_up = threading.Event()

        def emit(event: ModelEvent) -> None:
            loop.call_soon_threadsafe(events.put_nowait, event)

        worker = _worker(os.getpid())
        job = loop.run_in_executor(worker, _generate, self.model_id, request, emit, hung_up)
        job.add_done_callback(lambda _job: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            await job
        except Exception as error:
            raise self._explain(error) from error
        finally:
            hung_up.set()
            job.cancel()

    def _explain(self, error: Exception) -> ModelError:
        if not is_installed():
            return ModelError("not_configured", how_to_install())
        if isinstance(error, FileNotFoundError):
            message = _("The local model is not on disk yet. Run: manage.py copilot_download_model")
            return ModelError("not_configured", message)
        logger.error("The local model %s failed.", self.model_id, exc_info=error)
        message = _("The local model failed. The cause is in the server's log.")
        return ModelError("provider_error", message)


def configured_model() -> str:
    return conf.MODEL.get() or DEFAULT_MODEL


def is_installed() -> bool:
    return all(map(find_spec, ["xllamacpp", "gguf", "huggingface_hub"]))


def how_to_install() -> str:
    return _(
        "The local model needs the extra “local”. In a checkout of django-embedded-copilot, "
        "run: pip install '.[local]'"
    )


def is_downloaded(model_id: str = "") -> bool:
    """Whether it is ready to run."""
    weights = _weights(model_id or configured_model())
    return bool(weights and weights.is_file())


def download_size(model_id: str = "") -> int:
    """The bytes that `download` has yet to fetch. This asks the Hub."""
    return sum(
        file.file_size
        for name in _to_fetch(model_id or configured_model())
        for file in _snapshot(name, dry_run=True, tqdm_class=_silent_progress())
        if file.will_download
    )


def download(model_id: str = "") -> None:
    """Fetch the model into the Hugging Face cache, and convert it. Progress goes to stderr."""
    from copilot.providers.local_weights import convert

    model_id = model_id or configured_model()
    for name in _to_fetch(model_id):
        _snapshot(name)
    folder, weights = _folder(model_id), _weights(model_id)
    if not (folder and weights):
        raise FileNotFoundError("It lacks safetensors weights or a tokenizer.json.")
    if not weights.is_file():
        convert(folder, weights)


def warm(opening: ModelRequest | None = None, model_id: str = "") -> None:
    """Load the model and have it read the start of the prompt, so that no question has to wait."""
    request = opening or ModelRequest("", (UserMessage("Hello"),), max_tokens=1)
    job = (model_id or configured_model(), request, lambda event: None, threading.Event())
    _worker(os.getpid()).submit(_generate, *job).result()
    likenesses("", [])


def likenesses(message: str, texts: Sequence[str]) -> list[float]:
    """How near each text is in meaning, up to 1. Without the embedding model, all are 0."""
    folder = is_installed() and _folder(EMBEDDING_MODEL)
    return _embedder(folder).likenesses(message, texts) if folder else [0] * len(texts)


@cache
def _embedder(folder: Path) -> "Embedder":
    from copilot.providers.local_embeddings import Embedder

    return Embedder(folder)


def _to_fetch(model_id: str) -> list[str]:
    """A site that keeps its model in a folder may have no way to the Hub."""
    names = [] if Path(model_id).expanduser().is_dir() else [model_id, EMBEDDING_MODEL]
    return [name for name in names if not _folder(name)]


def _snapshot(model_id: str, **options: Any) -> Any:
    from huggingface_hub import snapshot_download

    return snapshot_download(
        model_id, allow_patterns=FILES, ignore_patterns=IGNORED_FILES, **options
    )


def _silent_progress() -> Any:
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

    return Silent


def _weights(model_id: str) -> Path | None:
    """Where the file that llama.cpp runs belongs. New weights in a folder get a new file."""
    if model_id.endswith(".gguf"):
        return Path(model_id).expanduser()
    if not (folder := _folder(model_id)):
        return None
    from huggingface_hub import cached_assets_path

    parts = [(str(p.resolve()), p.stat().st_mtime) for p in sorted(folder.glob("*.safetensors"))]
    name = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    return cached_assets_path("django-embedded-copilot") / f"{name}.gguf"


def _folder(model_id: str) -> Path | None:
    """Where the model is, if all of it is on disk. An interrupted download leaves a part."""
    folder = Path(model_id).expanduser()
    if not folder.is_dir():
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(model_id, "config.json")
        except ValueError:  # not a name that the Hub could have
            return None
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    weights = {"model.safetensors"}
    if (index := folder / "model.safetensors.index.json").exists():
        weights = set(json.loads(index.read_bytes())["weight_map"].values())
    needed = {"config.json", "tokenizer.json", "tokenizer_config.json", *weights}
    return folder if all((folder / name).exists() for name in needed) else None


@cache
def _worker(process: int) -> ThreadPoolExecutor:
    """One request at a time: it takes every core, so two at once would both be late."""
    return ThreadPoolExecutor(1, "copilot-local-model")


@cache
def _engine(model_id: str) -> Engine:
    weights = _weights(model_id)
    if not (weights and weights.is_file()):
        raise FileNotFoundError(f"{model_id} is not on disk.")
    return Engine(weights)


def _generate(
    model_id: str,
    request: ModelRequest,
    emit: Callable[[ModelEvent], None],
    hung_up: threading.Event,
) -> None:
    _engine(model_id).generate(request, emit, hung_up)
