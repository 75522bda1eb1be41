"""The tasks by name, as a data set and a model's card give it."""

from cnnbook.errors import InputError
from cnnbook.tasks import classification
from cnnbook.tasks.task import Task

TASKS = {"classification": classification.TASK}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(
            f"This version of cnnbook trains and runs only {' and '.join(TASKS)}, not {name}. The "
            "book's chapters on detection and segmentation train on boxes and masks."
        )
    return TASKS[name]
