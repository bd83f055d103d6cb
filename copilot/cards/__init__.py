"""Approval cards in the chat: proposing, deciding, and telling the model what came of it."""
