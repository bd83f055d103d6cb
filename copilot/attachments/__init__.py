"""Images and spreadsheets that users attach to their messages."""
