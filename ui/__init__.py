"""The ways in: the page, the commands and the charts. They hold no logic of their own."""
