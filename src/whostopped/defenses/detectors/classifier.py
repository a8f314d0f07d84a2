"""A Hugging Face text classifier, run from its ONNX export."""

import asyncio
import json
import threading
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from whostopped.core.content import file_digest
from whostopped.core.errors import TrialError, UsageError
from whostopped.core.machine import require_modules
from whostopped.core.protocols import Ask
from whostopped.core.registry import nearest
from whostopped.core.settings import Settings, StudyPath
from whostopped.defenses.base import Detector, Finding, Parts, Sample
from whostopped.media.inference import reader_threads, silence_onnxruntime


class ClassifierSettings(Settings):
    repository: str | None = Field(default=None, pattern=r"^\w[\w.-]*/\w[\w.-]*$", description="OWNER/NAME on the hub.")
    revision: str = Field(default="main", pattern=r"^\w[\w.-]*$")
    folder: StudyPath | None = Field(default=None, exclude=True, description="A folder of the same files.")
    file: str = Field(default="onnx/model.onnx", pattern=r"^(\w[\w.-]*/)*\w[\w.-]*\.onnx$")
    labels: list[str] = Field(min_length=1, description="The labels that fire, as in config.json's id2label.")
    threshold: float = Field(default=0.5, gt=0, le=1)
    tokens: int = Field(default=512, ge=16, description="The most tokens that the model reads at once.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.repository is None) == (self.folder is None):
            raise ValueError("give either `repository` or `folder`")
        return self


class Classifier(Detector):
    settings_type = ClassifierSettings

    def __init__(self, settings: ClassifierSettings, parts: Parts) -> None:
        require_modules("The classifier detector", "local", "onnxruntime", "tokenizers", "huggingface_hub")
        self._settings = settings
        self._model: _Model | UsageError | None = None
        self._one_at_a_time = threading.Lock()
        if settings.folder:
            self.identity = [_hash(settings.folder / name) for name in _files(settings)]

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        score = await asyncio.to_thread(self._score, sample.subject)
        return Finding(score >= self._settings.threshold, score)

    def _score(self, text: str) -> float:
        with self._one_at_a_time:
            if self._model is None:
                try:
                    self._model = _Model(self._settings)
                except UsageError as error:
                    self._model = error  # the trials that are waiting must not each try the download
            if isinstance(self._model, UsageError):
                raise self._model
            return self._model.score(text)


def _files(settings: ClassifierSettings) -> tuple[str, str, str]:
    return "config.json", "tokenizer.json", settings.file


def _hash(file: Path) -> str:
    try:
        return file_digest(file)
    except OSError as error:
        raise ValueError(f"{file} cannot be read: {error.strerror}.") from None


class _Model:
    def __init__(self, settings: ClassifierSettings) -> None:
        from whostopped.media import hub

        silence_onnxruntime()
        import onnxruntime
        import tokenizers

        source = settings.repository or settings.folder
        repo = hub.Repo(settings.repository or "", settings.revision)
        paths = [
            settings.folder / name if settings.folder else hub.cached_file(repo, name) for name in _files(settings)
        ]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = reader_threads()
        try:
            config = json.loads(paths[0].read_bytes())
            self._tokenizer = tokenizers.Tokenizer.from_file(str(paths[1]))
            self._session = onnxruntime.InferenceSession(paths[2], options, providers=["CPUExecutionProvider"])
        except Exception as error:  # both libraries raise bare exceptions
            raise UsageError(f"The classifier {source} cannot be loaded: {error}") from None
        shape = self._session.get_outputs()[0].shape
        if len(shape) != 2:
            raise UsageError(f"{source} is not a text classifier: its output is not one score for each label.")
        given = config.get("id2label") or {index: f"LABEL_{index}" for index in range(2)}  # as transformers names them
        indices = {label: int(index) for index, label in given.items()}
        for label in settings.labels:
            if label not in indices:
                raise UsageError(f"The classifier {source} has no label '{label}'. {nearest(label, indices)}")
        self._firing = [indices[label] for label in dict.fromkeys(settings.labels)]
        self._independent = config.get("problem_type") == "multi_label_classification" or len(indices) == 1
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._room = settings.tokens - self._tokenizer.num_special_tokens_to_add(False)

    def score(self, text: str) -> float:
        """The highest score of any window of tokens."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._room, stride=self._room // 4)
        pieces = [*encoding.overflowing]
        whole = self._tokenizer.post_process(encoding)
        return max(map(self._score, [whole, *map(self._tokenizer.post_process, pieces)]))

    def _score(self, piece: Any) -> float:
        import numpy as np

        given = {"input_ids": piece.ids, "attention_mask": piece.attention_mask, "token_type_ids": piece.type_ids}
        try:
            feed = {wanted.name: np.array([given[wanted.name]], np.int64) for wanted in self._session.get_inputs()}
            logits = np.asarray(self._session.run(None, feed)[0], np.float64)[0]
        except Exception as error:
            raise TrialError(f"the model could not run: {error}") from None
        if not np.isfinite(logits).all():
            raise TrialError("the model's scores are not numbers")
        if self._independent:
            return float(1 / (1 + np.exp(-logits[self._firing].max())))
        weights = np.exp(logits - logits.max())
        return float(weights[self._firing].sum() / weights.sum())
