"""Questions whose query a person has checked: answered with no model, and examples for one."""
