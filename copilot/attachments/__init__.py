"""Images that users attach to their messages."""
