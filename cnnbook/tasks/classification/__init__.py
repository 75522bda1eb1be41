"""The task of giving each picture or text one class."""

import time

from cnnbook import runtime
from cnnbook.files.dataset import Dataset
from cnnbook.tasks.classification import answers, scores
from cnnbook.tasks.task import Prepared, Settings, Task


def prepare(dataset: Dataset, settings: Settings) -> Prepared:
    # Each is imported late, since predicting needs neither.
    if dataset.kind == "picture":
        from cnnbook.tasks.classification import pictures

        return pictures.prepare(dataset, settings)
    runtime.start_tensorflow()
    from cnnbook.tasks.classification import texts

    return texts.prepare(dataset, settings, started=time.perf_counter())


TASK = Task(prepare, answers.decode, scores.match_classes, scores.score)
