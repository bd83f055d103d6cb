"""From a CSV or XLSX file, as people save it, to tables with typed columns.

What can be read in two ways is never guessed. It is refused with a question, and the upload is
sent again with the answer.
"""
