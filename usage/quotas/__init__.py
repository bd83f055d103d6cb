"""Which limits bind a spender (`limits`), where they stand (`sums`), and who may go on (`gate`)."""
