from celery import shared_task

from copilot.retention.prune import prune
from usage import jobs

prune_copilot = shared_task(name="copilot.tasks.prune_copilot", **jobs.task_options())(prune)
