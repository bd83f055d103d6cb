"""A turn is a task on the process's event loop. A response only follows it.

What is stored, and when:

- A step is written at once if it may change data or has shown a block. The heartbeat writes all
  else. An audit row is written with its tool call, so that nobody sees a result that the log lacks.
- A model call enters the ledger as an estimate. It is corrected on the turn's next visit to the
  database, also if it failed or was stopped (preferences/metering.py).
- Every write checks the lease. A turn that could not be stored ends with the error `not_stored`.
- Turns are always read from the primary database, whatever a router says.

What the model is sent:

- History is only appended to, since providers cache and sign everything before a message.
- The last step offers no tools, so that a turn ends in an answer. The same call failing three times
  brings that step forward.
- A step's calls run in order, because a `show_` tool refers to the result before it.
"""
