from usage.models.ledger import ModelCall, ModelPrice

__all__ = ["ModelCall", "ModelPrice"]
