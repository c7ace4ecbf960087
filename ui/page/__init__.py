"""The Gradio page: its panels, templates, scripts, charts and phrases.

It imports nothing else of `ui`.
"""
