"""Serves Gradio's stock chat page on PORT, in front of the OpenAI-compatible API at URL.

Usage: gradio_chat.py PORT URL
"""

import sys

import gradio


def serve(port: int, api: str) -> None:
    page = gradio.load_chat(api, model="small", token="unused", file_types=[])
    page.launch(server_name="127.0.0.1", server_port=port, ssr_mode=False)


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2])
