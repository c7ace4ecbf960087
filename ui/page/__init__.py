"""The Gradio page, a module to a tab, and the server around it."""
