"""The command line. Torch and Gradio are imported inside the commands that need them."""
