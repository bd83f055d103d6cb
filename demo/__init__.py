"""A sample sales CRM for the copilot to work on. It is not part of the wheel."""
