"""A turn is a task on the process's event loop. A response only follows it."""
