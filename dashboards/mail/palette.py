"""The light theme's colours, as in `theme.css`."""

COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#4b3a94", "#8a93a0")
TEXT, MUTED, GRID = "#171b22", "#59616f", "#e3e6eb"
