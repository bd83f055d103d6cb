"""The same turns as AG-UI 1.0, for CopilotKit, assistant-ui and other such front ends."""
