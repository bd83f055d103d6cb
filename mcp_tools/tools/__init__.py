"""What a tool is, and a call to one."""
