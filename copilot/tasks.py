from celery import shared_task

from copilot.learning.memories import decay
from copilot.privacy.retention import prune
from usage import jobs

prune_copilot = shared_task(name="copilot.tasks.prune_copilot", **jobs.task_options())(prune)
decay_learnings = shared_task(name="copilot.tasks.decay_learnings", **jobs.task_options())(decay)
