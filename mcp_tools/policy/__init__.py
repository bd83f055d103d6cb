"""What a caller may see and do: the floor, the matrix, row scopes and masks."""
